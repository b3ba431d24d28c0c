resource "aws_sns_topic" "min" { name = "min" }

resource "aws_sns_topic" "full" {
  name              = "full"
  display_name      = "Orders"
  kms_master_key_id = "alias/aws/sns"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "events.amazonaws.com" }, Action = "sns:Publish", Resource = "*" }]
  })
}

resource "aws_sns_topic" "shared" {
  for_each = toset(["min", "full"])
  name     = "shared-${each.key}"
}

resource "aws_sns_topic_policy" "min" {
  arn = aws_sns_topic.shared["min"].arn
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "s3.amazonaws.com" }, Action = "sns:Publish", Resource = "*" }]
  })
}

resource "aws_sns_topic_policy" "full" {
  arn = aws_sns_topic.shared["full"].arn
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "Organisation"
      Effect    = "Allow"
      Principal = { AWS = "*" }
      Action    = ["sns:Publish", "sns:Subscribe"]
      Resource  = aws_sns_topic.shared["full"].arn
      Condition = { StringEquals = { "aws:PrincipalOrgID" = "o-acme" } }
    }]
  })
}

resource "aws_sns_topic_subscription" "min" {
  topic_arn = aws_sns_topic.min.arn
  protocol  = "sqs"
  endpoint  = "${local.queues}:min"
}

resource "aws_sns_topic_subscription" "full" {
  topic_arn            = aws_sns_topic.full.arn
  protocol             = "sqs"
  endpoint             = "${local.queues}:full"
  raw_message_delivery = true
  filter_policy_scope  = "MessageBody"
  filter_policy        = jsonencode({ order = { status = ["paid", "new"] } })
  redrive_policy       = jsonencode({ deadLetterTargetArn = "${local.queues}:dead" })
}
