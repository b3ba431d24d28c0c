locals {
  read = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::acme/*" }]
  })
  guarded = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Sid = "List", Effect = "Allow", Action = ["s3:ListBucket", "s3:GetBucketLocation"], Resource = "arn:aws:s3:::acme" },
      { Effect = "Deny", Action = "s3:*", Resource = "*", Condition = { Bool = { "aws:SecureTransport" = "false" } } },
    ]
  })
}

resource "aws_iam_policy" "min" {
  name   = "min"
  policy = local.read
}

resource "aws_iam_policy" "full" {
  name        = "full"
  path        = "/team/"
  description = "Lists one bucket"
  policy      = local.guarded
  tags        = { Team = "data" }
}

resource "aws_iam_policy" "shared" {
  for_each = toset(["min", "full"])
  name     = "shared-${each.key}"
  policy   = local.read
}

resource "aws_iam_policy" "unused" {
  name   = "unused"
  policy = local.read
}

resource "aws_iam_user" "min" { name = "min" }
resource "aws_iam_user" "exclusive" { name = "exclusive" }

resource "aws_iam_user" "full" {
  name          = "Full"
  path          = "/people/"
  force_destroy = true
  tags          = { Team = "data" }
}

resource "aws_iam_group" "min" { name = "min" }
resource "aws_iam_group" "exclusive" { name = "exclusive" }
resource "aws_iam_group" "other" { name = "other" }

resource "aws_iam_group" "full" {
  name = "full"
  path = "/people/"
}

resource "aws_iam_user_policy" "min" {
  user   = aws_iam_user.exclusive.name
  policy = local.read
}

resource "aws_iam_user_policy" "full" {
  name   = "guarded"
  user   = aws_iam_user.full.name
  policy = local.guarded
}

resource "aws_iam_group_policy" "min" {
  group  = aws_iam_group.exclusive.name
  policy = local.read
}

resource "aws_iam_group_policy" "full" {
  name   = "guarded"
  group  = aws_iam_group.full.name
  policy = local.guarded
}

resource "aws_iam_user_policy_attachment" "min" {
  user       = aws_iam_user.full.name
  policy_arn = aws_iam_policy.min.arn
}

resource "aws_iam_user_policy_attachment" "full" {
  user       = aws_iam_user.full.name
  policy_arn = aws_iam_policy.full.arn
}

resource "aws_iam_group_policy_attachment" "min" {
  group      = aws_iam_group.full.name
  policy_arn = aws_iam_policy.min.arn
}

resource "aws_iam_group_policy_attachment" "full" {
  group      = aws_iam_group.full.name
  policy_arn = aws_iam_policy.full.arn
}

resource "aws_iam_policy_attachment" "min" {
  name       = "min"
  users      = [aws_iam_user.full.name]
  policy_arn = aws_iam_policy.shared["min"].arn
}

resource "aws_iam_policy_attachment" "full" {
  name       = "full"
  users      = [aws_iam_user.full.name]
  groups     = [aws_iam_group.full.name, aws_iam_group.other.name]
  roles      = [aws_iam_role.exclusive.name]
  policy_arn = aws_iam_policy.shared["full"].arn
}

resource "aws_iam_group_membership" "min" {
  name  = "nobody"
  group = aws_iam_group.exclusive.name
  users = []
}

resource "aws_iam_group_membership" "full" {
  name  = "members"
  group = aws_iam_group.full.name
  users = [aws_iam_user.full.name, aws_iam_user.exclusive.name]
}

resource "aws_iam_user_group_membership" "min" {
  user   = aws_iam_user.exclusive.name
  groups = [aws_iam_group.other.name]
}

# One of these is declared from the group's side too.
resource "aws_iam_user_group_membership" "full" {
  user       = aws_iam_user.full.name
  groups     = [aws_iam_group.full.name, aws_iam_group.other.name]
  depends_on = [aws_iam_group_membership.full]
}

resource "aws_iam_access_key" "min" { user = aws_iam_user.exclusive.name }

resource "aws_iam_access_key" "full" {
  user   = aws_iam_user.full.name
  status = "Inactive"
}

resource "aws_iam_user_login_profile" "min" { user = aws_iam_user.exclusive.name }

resource "aws_iam_user_login_profile" "full" {
  user            = aws_iam_user.full.name
  password_length = 32
}

resource "aws_iam_role" "exclusive" {
  name = "exclusive"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "read" {
  name   = "read"
  role   = aws_iam_role.exclusive.name
  policy = local.read
}

resource "aws_iam_role_policies_exclusive" "only" {
  role_name    = aws_iam_role.exclusive.name
  policy_names = [aws_iam_role_policy.read.name]
}

resource "aws_iam_user_policies_exclusive" "only" {
  user_name    = aws_iam_user.exclusive.name
  policy_names = [aws_iam_user_policy.min.name]
}

resource "aws_iam_group_policies_exclusive" "only" {
  group_name   = aws_iam_group.exclusive.name
  policy_names = [aws_iam_group_policy.min.name]
}

resource "aws_iam_user_policy_attachments_exclusive" "only" {
  user_name   = aws_iam_user.exclusive.name
  policy_arns = [aws_iam_policy.min.arn]
}

resource "aws_iam_group_policy_attachments_exclusive" "only" {
  group_name  = aws_iam_group.exclusive.name
  policy_arns = [aws_iam_policy.min.arn]
}
