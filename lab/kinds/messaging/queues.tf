resource "aws_sqs_queue" "min" { name = "min" }

resource "aws_sqs_queue" "full" {
  name                       = "full"
  kms_master_key_id          = "alias/aws/sqs"
  visibility_timeout_seconds = 120
  message_retention_seconds  = 86400
  delay_seconds              = 5
  receive_wait_time_seconds  = 10
  max_message_size           = 4096
  redrive_policy             = jsonencode({ deadLetterTargetArn = "${local.queues}:dead", maxReceiveCount = 5 })
  depends_on                 = [aws_sqs_queue.dead]
  lifecycle { ignore_changes = [redrive_policy] } # The emulator gives it back with other whitespace.
}

resource "aws_sqs_queue" "dead" { name = "dead" }

# The emulator drops a policy whenever another attribute is set, so these queues have nothing else.
resource "aws_sqs_queue" "shared" {
  for_each = toset(["min", "full"])
  name     = "shared-${each.key}"
}

resource "aws_sqs_queue_policy" "min" {
  queue_url = aws_sqs_queue.shared["min"].id
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "sns.amazonaws.com" }, Action = "sqs:SendMessage", Resource = "*" }]
  })
}

resource "aws_sqs_queue_policy" "full" {
  queue_url = aws_sqs_queue.shared["full"].id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Sid = "Send", Effect = "Allow", Principal = { AWS = "arn:aws:iam::111122223333:root" }, Action = "sqs:SendMessage", Resource = "*" },
      { Sid = "Tls", Effect = "Deny", Principal = "*", Action = "sqs:*", Resource = "*", Condition = { Bool = { "aws:SecureTransport" = "false" } } },
    ]
  })
}

resource "aws_sqs_queue" "retried" {
  for_each = toset(["min", "full"])
  name     = "retried-${each.key}"
  lifecycle { ignore_changes = [redrive_policy] }
}

resource "aws_sqs_queue_redrive_policy" "min" {
  queue_url      = aws_sqs_queue.retried["min"].id
  redrive_policy = jsonencode({ deadLetterTargetArn = aws_sqs_queue.dead.arn, maxReceiveCount = 1 })
}

resource "aws_sqs_queue_redrive_policy" "full" {
  queue_url      = aws_sqs_queue.retried["full"].id
  redrive_policy = jsonencode({ deadLetterTargetArn = aws_sqs_queue.dead.arn, maxReceiveCount = 10 })
}

resource "aws_kinesis_stream" "min" {
  name = "min"
  stream_mode_details { stream_mode = "ON_DEMAND" }
}

resource "aws_kinesis_stream" "full" {
  name             = "full"
  shard_count      = 2
  retention_period = 48
  encryption_type  = "KMS"
  kms_key_id       = "alias/aws/kinesis"
}
