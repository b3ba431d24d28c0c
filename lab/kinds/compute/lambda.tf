resource "aws_lambda_layer_version" "shared" {
  layer_name = "shared"
  filename   = "code.zip"
}

resource "aws_lambda_function" "min" {
  function_name = "min"
  role          = aws_iam_role.app.arn
  runtime       = "nodejs22.x"
  handler       = "index.handler"
  filename      = "code.zip"
}

resource "aws_lambda_function" "full" {
  function_name                  = "full"
  description                    = "Takes orders"
  role                           = aws_iam_role.app.arn
  runtime                        = "nodejs22.x"
  handler                        = "index.handler"
  filename                       = "code.zip"
  timeout                        = 30
  memory_size                    = 512
  reserved_concurrent_executions = 5
  layers                         = [aws_lambda_layer_version.shared.arn]
  environment {
    variables = { MODE = "live", RETRIES = "3" }
  }
  ephemeral_storage { size = 1024 }
  tracing_config { mode = "Active" }
  vpc_config {
    subnet_ids         = local.subnets
    security_group_ids = [aws_security_group.app.id]
  }
}

# The emulator gives a function and its aliases one policy, so the aliases are on a function with no permissions.
resource "aws_lambda_function" "versioned" {
  function_name = "versioned"
  role          = aws_iam_role.app.arn
  runtime       = "nodejs22.x"
  handler       = "index.handler"
  filename      = "code.zip"
  publish       = true
}

resource "aws_lambda_alias" "min" {
  name             = "min"
  function_name    = aws_lambda_function.versioned.function_name
  function_version = aws_lambda_function.versioned.version
}

resource "aws_lambda_alias" "full" {
  name             = "full"
  description      = "What customers reach"
  function_name    = aws_lambda_function.versioned.arn
  function_version = aws_lambda_function.versioned.version
  routing_config {
    additional_version_weights = { "2" = 0.1 }
  }
}

resource "aws_lambda_permission" "min" {
  action        = "lambda:InvokeFunction"
  function_name = aws_lambda_function.full.function_name
  principal     = "arn:aws:iam::123456789012:root"
}

resource "aws_lambda_permission" "full" {
  statement_id   = "uploads"
  action         = "lambda:InvokeFunction"
  function_name  = aws_lambda_function.full.arn
  principal      = "s3.amazonaws.com"
  source_arn     = "arn:aws:s3:::acme-uploads"
  source_account = "123456789012"
}

resource "aws_lambda_function_url" "min" {
  function_name      = aws_lambda_function.min.function_name
  authorization_type = "AWS_IAM"
}

resource "aws_lambda_function_url" "full" {
  function_name      = aws_lambda_function.full.function_name
  authorization_type = "AWS_IAM"
  invoke_mode        = "RESPONSE_STREAM"
  cors {
    allow_credentials = true
    allow_origins     = ["https://example.com"]
    allow_methods     = ["GET", "POST"]
    allow_headers     = ["date"]
    max_age           = 60
  }
}

resource "aws_lambda_function_event_invoke_config" "min" {
  function_name = aws_lambda_function.min.function_name
}

resource "aws_lambda_function_event_invoke_config" "full" {
  function_name                = aws_lambda_function.full.function_name
  maximum_retry_attempts       = 1
  maximum_event_age_in_seconds = 600
  destination_config {
    on_failure { destination = "arn:aws:sqs:us-east-1:123456789012:failed" }
    on_success { destination = "arn:aws:sqs:us-east-1:123456789012:done" }
  }
}

resource "aws_dynamodb_table" "source" {
  for_each         = toset(["min", "full"])
  name             = "source-${each.key}"
  billing_mode     = "PAY_PER_REQUEST"
  hash_key         = "id"
  stream_enabled   = true
  stream_view_type = "KEYS_ONLY"
  attribute {
    name = "id"
    type = "S"
  }
}

resource "aws_lambda_event_source_mapping" "min" {
  event_source_arn  = aws_dynamodb_table.source["min"].stream_arn
  function_name     = aws_lambda_function.min.arn
  starting_position = "LATEST"
}

resource "aws_lambda_event_source_mapping" "full" {
  event_source_arn                   = aws_dynamodb_table.source["full"].stream_arn
  function_name                      = aws_lambda_function.full.function_name
  starting_position                  = "LATEST"
  batch_size                         = 50
  maximum_batching_window_in_seconds = 5
  maximum_retry_attempts             = 3
  function_response_types            = ["ReportBatchItemFailures"]
  scaling_config { maximum_concurrency = 10 }
  destination_config {
    on_failure { destination_arn = "arn:aws:sqs:us-east-1:123456789012:failed" }
  }
  filter_criteria {
    filter { pattern = jsonencode({ eventName = ["INSERT"] }) }
  }
}
