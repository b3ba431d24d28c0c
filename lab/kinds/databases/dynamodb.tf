resource "aws_dynamodb_table" "min" {
  name         = "min"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  attribute {
    name = "id"
    type = "S"
  }
}

resource "aws_dynamodb_table" "full" {
  name                        = "full"
  hash_key                    = "id"
  read_capacity               = 10
  write_capacity              = 5
  deletion_protection_enabled = true
  stream_enabled              = true
  stream_view_type            = "NEW_IMAGE"
  tags                        = { Team = "data" }
  attribute {
    name = "id"
    type = "S"
  }
  attribute {
    name = "owner"
    type = "S"
  }
  global_secondary_index {
    name            = "by-owner"
    hash_key        = "owner"
    projection_type = "KEYS_ONLY"
    read_capacity   = 3
    write_capacity  = 3
  }
  point_in_time_recovery { enabled = true }
  ttl {
    attribute_name = "expires"
    enabled        = true
  }
}

resource "aws_dynamodb_resource_policy" "min" {
  resource_arn = aws_dynamodb_table.min.arn
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { AWS = "arn:aws:iam::123456789012:root" }, Action = "dynamodb:GetItem", Resource = aws_dynamodb_table.min.arn }]
  })
}

resource "aws_dynamodb_resource_policy" "full" {
  resource_arn = aws_dynamodb_table.full.arn
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Sid = "Read", Effect = "Allow", Principal = { AWS = "arn:aws:iam::111122223333:root" }, Action = ["dynamodb:GetItem", "dynamodb:Query"], Resource = aws_dynamodb_table.full.arn },
      { Sid = "TlsOnly", Effect = "Deny", Principal = "*", Action = "dynamodb:*", Resource = aws_dynamodb_table.full.arn, Condition = { Bool = { "aws:SecureTransport" = "false" } } },
    ]
  })
}
