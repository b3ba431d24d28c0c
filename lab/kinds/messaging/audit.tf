resource "aws_cloudwatch_log_group" "min" { name = "/acme/app" }

resource "aws_cloudwatch_log_group" "full" {
  name              = "/acme/app/audit"
  retention_in_days = 90
  kms_key_id        = local.key
}

resource "aws_cloudwatch_log_subscription_filter" "min" {
  name            = "all"
  log_group_name  = aws_cloudwatch_log_group.min.name
  filter_pattern  = ""
  destination_arn = aws_lambda_function.shipper.arn
}

resource "aws_cloudwatch_log_subscription_filter" "full" {
  name            = "errors"
  log_group_name  = aws_cloudwatch_log_group.full.name
  filter_pattern  = "ERROR"
  destination_arn = aws_kinesis_stream.full.arn
  role_arn        = aws_iam_role.sender.arn
}

resource "aws_cloudwatch_log_metric_filter" "min" {
  name           = "lines"
  log_group_name = aws_cloudwatch_log_group.min.name
  pattern        = ""
  metric_transformation {
    name      = "Lines"
    namespace = "Acme"
    value     = "1"
  }
}

resource "aws_cloudwatch_log_metric_filter" "full" {
  name           = "root"
  log_group_name = aws_cloudwatch_log_group.full.name
  pattern        = "{ $.userIdentity.type = \"Root\" }"
  metric_transformation {
    name          = "RootCalls"
    namespace     = "Acme"
    value         = "1"
    default_value = "0"
    unit          = "Count"
  }
}

resource "aws_cloudwatch_log_resource_policy" "min" {
  policy_name = "min"
  policy_document = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "route53.amazonaws.com" }, Action = "logs:PutLogEvents", Resource = "*" }]
  })
}

resource "aws_cloudwatch_log_resource_policy" "full" {
  policy_name = "full"
  policy_document = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = ["events.amazonaws.com", "delivery.logs.amazonaws.com"] }
      Action    = ["logs:PutLogEvents", "logs:CreateLogStream"]
      Resource  = "${aws_cloudwatch_log_group.full.arn}:*"
      Condition = { StringEquals = { "aws:SourceAccount" = "123456789012" } }
    }]
  })
}

resource "aws_guardduty_detector" "min" {}

resource "aws_guardduty_detector" "full" {
  enable                       = true
  finding_publishing_frequency = "FIFTEEN_MINUTES"
}

# The emulator keeps only the last feature that was set, so each has a detector of its own.
resource "aws_guardduty_detector" "with" {
  for_each = toset([
    "S3_DATA_EVENTS", "EKS_AUDIT_LOGS", "EBS_MALWARE_PROTECTION", "RDS_LOGIN_EVENTS",
    "LAMBDA_NETWORK_LOGS", "EKS_RUNTIME_MONITORING", "RUNTIME_MONITORING",
  ])
}

resource "aws_guardduty_detector_feature" "on" {
  for_each    = aws_guardduty_detector.with
  detector_id = each.value.id
  name        = each.key
  status      = "ENABLED"
  dynamic "additional_configuration" {
    for_each = each.key == "RUNTIME_MONITORING" ? ["EC2_AGENT_MANAGEMENT"] : []
    content {
      name   = additional_configuration.value
      status = "ENABLED"
    }
  }
}
