# Every compared setting, in each form that the provider has for it.

resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }

resource "aws_default_security_group" "main" { vpc_id = aws_vpc.main.id }

resource "aws_security_group" "inline" {
  name   = "inline"
  vpc_id = aws_vpc.main.id
  tags   = { Name = "inline" }
  ingress {
    description      = "From the offices"
    from_port        = 443
    to_port          = 443
    protocol         = "6"
    cidr_blocks      = ["10.1.0.0/16", "10.2.0.0/16", "10.3.0.0/16"]
    ipv6_cidr_blocks = ["2001:db8::/32"]
  }
  ingress {
    from_port = 0
    to_port   = 0
    protocol  = "-1"
    self      = true
  }
  ingress {
    from_port       = 8
    to_port         = -1
    protocol        = "icmp"
    security_groups = [aws_security_group.parts.id]
  }
}

resource "aws_security_group" "parts" {
  name   = "parts"
  vpc_id = aws_vpc.main.id
  lifecycle { ignore_changes = [tags, tags_all] }
}

resource "aws_ec2_tag" "team" {
  resource_id = aws_security_group.parts.id
  key         = "Team"
  value       = "network"
}

resource "aws_security_group_rule" "old" {
  type              = "ingress"
  security_group_id = aws_security_group.parts.id
  protocol          = "tcp"
  from_port         = 80
  to_port           = 80
  cidr_blocks       = ["10.1.0.0/16", "10.2.0.0/16"]
}

resource "aws_vpc_security_group_ingress_rule" "new" {
  security_group_id = aws_security_group.parts.id
  description       = "SSH"
  ip_protocol       = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_ipv4         = "10.1.0.0/16"
}

resource "aws_vpc_security_group_egress_rule" "new" {
  security_group_id = aws_security_group.parts.id
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_ipv4         = "10.0.0.0/8"
}

locals {
  trust = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = ["ec2.amazonaws.com", "lambda.amazonaws.com"] } }]
  })
  read = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::acme-full/*" }]
  })
}

resource "aws_iam_policy" "read" {
  name   = "read"
  policy = local.read
}

resource "aws_iam_role" "inline" {
  name                 = "inline"
  description          = "Holds its own policies"
  assume_role_policy   = local.trust
  permissions_boundary = aws_iam_policy.read.arn
  managed_policy_arns  = ["arn:aws:iam::aws:policy/ReadOnlyAccess"]
  max_session_duration = 7200
  inline_policy {
    name   = "read"
    policy = local.read
  }
}

resource "aws_iam_role" "parts" {
  name               = "parts"
  path               = "/team/"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy" "read" {
  role   = aws_iam_role.parts.id
  name   = "read"
  policy = local.read
}

resource "aws_iam_role_policy_attachment" "audit" {
  role       = aws_iam_role.parts.name
  policy_arn = "arn:aws:iam::aws:policy/SecurityAudit"
}

resource "aws_iam_policy_attachment" "read" {
  name       = "read"
  roles      = [aws_iam_role.parts.name]
  policy_arn = aws_iam_policy.read.arn
}

resource "aws_iam_role" "exclusive" {
  name               = "exclusive"
  assume_role_policy = local.trust
}

resource "aws_iam_role_policy_attachments_exclusive" "none" {
  role_name   = aws_iam_role.exclusive.name
  policy_arns = []
}

resource "aws_kms_key" "main" {}

resource "aws_s3_bucket" "bare" { bucket = "acme-bare" }

resource "aws_s3_bucket" "full" { bucket = "acme-full" }

resource "aws_s3_bucket_public_access_block" "full" {
  bucket                  = aws_s3_bucket.full.id
  block_public_policy     = true
  restrict_public_buckets = true
}

resource "aws_s3_bucket_acl" "full" {
  bucket = aws_s3_bucket.full.id
  acl    = "authenticated-read"
}

resource "aws_s3_bucket_versioning" "full" {
  bucket = aws_s3_bucket.full.id
  versioning_configuration { status = "Enabled" }
}

resource "aws_s3_bucket_server_side_encryption_configuration" "full" {
  bucket = aws_s3_bucket.full.id
  rule {
    bucket_key_enabled = true
    apply_server_side_encryption_by_default {
      sse_algorithm     = "aws:kms"
      kms_master_key_id = aws_kms_key.main.arn
    }
  }
}

resource "aws_s3_bucket_policy" "full" {
  bucket = aws_s3_bucket.full.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Deny", Principal = "*", Action = "s3:*"
      Resource  = "${aws_s3_bucket.full.arn}/*"
      Condition = { Bool = { "aws:SecureTransport" = "false" } }
    }]
  })
}

resource "aws_s3_bucket" "suspended" { bucket = "acme-suspended" }

resource "aws_s3_bucket_versioning" "suspended" {
  bucket = aws_s3_bucket.suspended.id
  versioning_configuration { status = "Suspended" }
}

# The other form, minimal or fully configured, of each type above.

resource "aws_vpc" "other" { cidr_block = "10.9.0.0/16" }

resource "aws_default_security_group" "full" {
  vpc_id = aws_vpc.other.id
  ingress {
    from_port = 0
    to_port   = 0
    protocol  = "-1"
    self      = true
  }
  egress {
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

resource "aws_security_group" "other" {
  vpc_id = aws_vpc.other.id
  lifecycle { ignore_changes = [tags, tags_all] }
}

resource "aws_ec2_tag" "empty" {
  resource_id = aws_security_group.other.id
  key         = "Reviewed"
  value       = ""
}

resource "aws_security_group_rule" "full" {
  type              = "egress"
  security_group_id = aws_security_group.other.id
  description       = "DNS"
  protocol          = "udp"
  from_port         = 53
  to_port           = 53
  cidr_blocks       = ["10.9.0.2/32"]
  ipv6_cidr_blocks  = ["2001:db8::/64"]
}

resource "aws_vpc_security_group_ingress_rule" "min" {
  security_group_id = aws_security_group.other.id
  ip_protocol       = "-1"
  cidr_ipv4         = "10.9.0.0/16"
}

resource "aws_vpc_security_group_egress_rule" "full" {
  security_group_id = aws_security_group.other.id
  description       = "Databases"
  ip_protocol       = "tcp"
  from_port         = 5432
  to_port           = 5439
  cidr_ipv6         = "2001:db8:1::/48"
}

resource "aws_iam_role" "other" { assume_role_policy = local.trust }

resource "aws_iam_role_policy" "full" {
  role        = aws_iam_role.other.name
  name_prefix = "guard-"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "OnlyHere", Effect = "Deny", NotAction = ["iam:*", "sts:*"], Resource = "*"
      Condition = { StringNotEquals = { "aws:RequestedRegion" = ["us-east-1", "eu-west-1"] } }
    }]
  })
}

resource "aws_iam_policy" "other" {
  count  = 2
  path   = "/team/"
  policy = local.read
}

resource "aws_iam_role_policy_attachment" "own" {
  role       = aws_iam_role.other.name
  policy_arn = aws_iam_policy.other[0].arn
}

resource "aws_iam_role" "fourth" { assume_role_policy = local.trust }

resource "aws_iam_policy_attachment" "several" {
  name       = "several"
  roles      = [aws_iam_role.other.name, aws_iam_role.fourth.name]
  policy_arn = aws_iam_policy.other[1].arn
}

resource "aws_s3_bucket_public_access_block" "min" { bucket = aws_s3_bucket.suspended.id }

resource "aws_s3_bucket_acl" "min" {
  bucket = aws_s3_bucket.suspended.id
  acl    = "private"
}

resource "aws_s3_bucket_server_side_encryption_configuration" "min" {
  bucket = aws_s3_bucket.suspended.id
  rule {
    apply_server_side_encryption_by_default { sse_algorithm = "AES256" }
  }
}

resource "aws_s3_bucket_policy" "min" {
  bucket = aws_s3_bucket.suspended.id
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { AWS = "123456789012" }, Action = "s3:ListBucket", Resource = aws_s3_bucket.suspended.arn }]
  })
}
