resource "aws_ebs_encryption_by_default" "main" { enabled = true }

resource "aws_kms_key" "disks" { description = "Disks" }

resource "aws_ebs_volume" "min" {
  availability_zone = "us-east-1a"
  size              = 10
}

resource "aws_ebs_volume" "full" {
  availability_zone = "us-east-1a"
  size              = 100
  type              = "gp3"
  iops              = 4000
  throughput        = 250
  encrypted         = true
  kms_key_id        = aws_kms_key.disks.arn
  tags              = { Name = "full" }
}

# The emulator reads a snapshot with no description back as "None".
resource "aws_ebs_snapshot" "min" {
  volume_id   = aws_ebs_volume.min.id
  description = "Min"
}

resource "aws_ebs_snapshot" "full" {
  volume_id   = aws_ebs_volume.full.id
  description = "Full"
  tags        = { Name = "full" }
}

resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }

resource "aws_subnet" "main" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.1.0/24"
}

resource "aws_security_group" "nfs" {
  count  = 2
  name   = "nfs-${count.index}"
  vpc_id = aws_vpc.main.id
}

resource "aws_efs_file_system" "min" {}

resource "aws_efs_file_system" "full" {
  encrypted                       = true
  kms_key_id                      = aws_kms_key.disks.arn
  throughput_mode                 = "provisioned"
  provisioned_throughput_in_mibps = 10
  lifecycle_policy { transition_to_ia = "AFTER_30_DAYS" }
  lifecycle_policy { transition_to_primary_storage_class = "AFTER_1_ACCESS" }
  tags = { Name = "full" }
}

resource "aws_efs_file_system_policy" "min" {
  file_system_id = aws_efs_file_system.min.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow", Action = "elasticfilesystem:ClientMount", Resource = aws_efs_file_system.min.arn
      Principal = { AWS = aws_iam_role.replication.arn }
    }]
  })
}

resource "aws_efs_file_system_policy" "full" {
  file_system_id                     = aws_efs_file_system.full.id
  bypass_policy_lockout_safety_check = true
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow", Resource = aws_efs_file_system.full.arn
      Action    = ["elasticfilesystem:ClientMount", "elasticfilesystem:ClientWrite"]
      Principal = { AWS = aws_iam_role.replication.arn }
      Condition = { Bool = { "aws:SecureTransport" = "true" } }
    }]
  })
}

resource "aws_efs_mount_target" "min" {
  file_system_id = aws_efs_file_system.min.id
  subnet_id      = aws_subnet.main.id
}

resource "aws_efs_mount_target" "full" {
  file_system_id  = aws_efs_file_system.full.id
  subnet_id       = aws_subnet.main.id
  ip_address      = "10.0.1.20"
  security_groups = aws_security_group.nfs[*].id
}
