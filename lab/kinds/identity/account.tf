resource "aws_iam_instance_profile" "min" { name = "min" }

resource "aws_iam_instance_profile" "full" {
  name = "full"
  path = "/servers/"
  role = aws_iam_role.exclusive.name
  tags = { Team = "data" }
}

resource "aws_iam_openid_connect_provider" "min" {
  url            = "https://min.example.com"
  client_id_list = ["sts.amazonaws.com"]
}

resource "aws_iam_openid_connect_provider" "full" {
  url             = "https://full.example.com/id/1"
  client_id_list  = ["sts.amazonaws.com", "deploy"]
  thumbprint_list = ["f123456789abcdef0123456789abcdef01234567", "0123456789abcdef0123456789abcdef01234567"]
  tags            = { Team = "data" }
}

resource "aws_iam_account_password_policy" "full" {
  minimum_password_length   = 14
  require_symbols           = true
  require_numbers           = true
  max_password_age          = 90
  password_reuse_prevention = 5
}
