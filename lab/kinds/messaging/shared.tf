locals {
  queues = "arn:aws:sqs:us-east-1:123456789012"
  key    = "arn:aws:kms:us-east-1:123456789012:key/11111111-2222-3333-4444-555555555555"
}

resource "aws_iam_role" "sender" {
  name = "sender"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
}

resource "aws_lambda_function" "shipper" {
  function_name = "shipper"
  role          = aws_iam_role.sender.arn
  filename      = "code.zip"
  runtime       = "nodejs22.x"
  handler       = "index.handler"
}
