locals {
  root = { AWS = "arn:aws:iam::123456789012:root" }
  key_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = local.root, Action = "kms:*", Resource = "*" }]
  })
  secret_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = local.root, Action = "secretsmanager:GetSecretValue", Resource = "*" }]
  })
}

resource "aws_kms_key" "min" {}

resource "aws_kms_key" "off" { is_enabled = false }

resource "aws_kms_key" "full" {
  description             = "Orders"
  enable_key_rotation     = true
  deletion_window_in_days = 7
  policy                  = local.key_policy
  tags                    = { Team = "data" }
}

resource "aws_kms_key_policy" "min" {
  key_id = aws_kms_key.min.id
  policy = local.key_policy
}

resource "aws_kms_key_policy" "full" {
  key_id                             = aws_kms_key.off.id
  policy                             = local.key_policy
  bypass_policy_lockout_safety_check = true
}

resource "aws_kms_alias" "min" { target_key_id = aws_kms_key.min.id }

resource "aws_kms_alias" "full" {
  name          = "alias/team/orders"
  target_key_id = aws_kms_key.full.arn
}

resource "aws_secretsmanager_secret" "min" { name = "min" }
resource "aws_secretsmanager_secret" "parts" { name = "prod/parts" }
resource "aws_secretsmanager_secret" "other" { name = "prod/other" }

resource "aws_secretsmanager_secret" "full" {
  name        = "prod/full"
  description = "Orders"
  kms_key_id  = aws_kms_key.full.arn
  policy      = local.secret_policy
  tags        = { Team = "data" }
}

resource "aws_secretsmanager_secret_policy" "min" {
  secret_arn = aws_secretsmanager_secret.parts.arn
  policy     = local.secret_policy
}

resource "aws_secretsmanager_secret_policy" "full" {
  secret_arn          = aws_secretsmanager_secret.other.arn
  policy              = local.secret_policy
  block_public_policy = true
}

resource "aws_secretsmanager_secret_rotation" "min" {
  secret_id = aws_secretsmanager_secret.parts.id
  rotation_rules { automatically_after_days = 30 }
}

resource "aws_secretsmanager_secret_rotation" "full" {
  secret_id          = aws_secretsmanager_secret.other.arn
  rotate_immediately = false
  rotation_rules { automatically_after_days = 7 }
}

resource "aws_ssm_parameter" "min" {
  name  = "min"
  type  = "String"
  value = "one"
}

resource "aws_ssm_parameter" "full" {
  name            = "/prod/db/password"
  description     = "Orders"
  type            = "SecureString"
  key_id          = aws_kms_key.full.arn
  allowed_pattern = "^.+$"
  value           = "canary-parameter"
  tags            = { Team = "data" }
}

resource "aws_ssm_parameter" "write_only" {
  name             = "/prod/api/token"
  type             = "SecureString"
  value_wo         = "canary-write-only"
  value_wo_version = 1
}
