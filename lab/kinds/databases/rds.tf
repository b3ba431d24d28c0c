resource "aws_db_subnet_group" "min" {
  name       = "min"
  subnet_ids = [aws_subnet.a.id, aws_subnet.b.id]
}

resource "aws_db_subnet_group" "full" {
  name        = "full"
  description = "Private subnets"
  subnet_ids  = [aws_subnet.b.id, aws_subnet.a.id]
  tags        = { Team = "data" }
}

resource "aws_db_parameter_group" "min" {
  name   = "min"
  family = "postgres16"
}

# The emulator gives parameters no source, so with a parameter block this would never plan clean.
resource "aws_db_parameter_group" "full" {
  name        = "full"
  family      = "postgres16"
  description = "Orders"
  tags        = { Team = "data" }
}

resource "aws_rds_cluster_parameter_group" "min" {
  name   = "min"
  family = "aurora-postgresql16"
}

resource "aws_rds_cluster_parameter_group" "full" {
  name   = "full"
  family = "aurora-postgresql16"
  parameter {
    name  = "rds.force_ssl"
    value = "1"
  }
  parameter {
    name         = "max_connections"
    value        = "200"
    apply_method = "pending-reboot"
  }
}

# The emulator gives every instance one resource id, by which the provider finds this type. So each has a region.
resource "aws_db_instance" "min" {
  region              = "us-east-2"
  identifier          = "min"
  engine              = "postgres"
  instance_class      = "db.t4g.micro"
  allocated_storage   = 20
  username            = "app"
  password            = "canary-min-5d02c7"
  skip_final_snapshot = true
}

resource "aws_db_instance" "full" {
  identifier                          = "full"
  engine                              = "postgres"
  engine_version                      = "16.3"
  instance_class                      = "db.m6g.large"
  allocated_storage                   = 50
  max_allocated_storage               = 200
  username                            = "app"
  password                            = "canary-full-91ab4e"
  db_subnet_group_name                = aws_db_subnet_group.full.name
  parameter_group_name                = aws_db_parameter_group.full.name
  vpc_security_group_ids              = [aws_security_group.data.id]
  multi_az                            = true
  storage_encrypted                   = true
  deletion_protection                 = true
  backup_retention_period             = 14
  copy_tags_to_snapshot               = true
  iam_database_authentication_enabled = true
  enabled_cloudwatch_logs_exports     = ["upgrade", "postgresql"]
  skip_final_snapshot                 = true
  tags                                = { Team = "data" }
}

resource "aws_db_snapshot" "min" {
  db_instance_identifier = aws_db_instance.full.identifier
  db_snapshot_identifier = "min"
}

resource "aws_db_snapshot" "full" {
  db_instance_identifier = aws_db_instance.full.identifier
  db_snapshot_identifier = "full"
  shared_accounts        = ["111122223333"]
}

# Without scaling_configuration, a cluster never plans clean on the emulator.
resource "aws_rds_cluster" "min" {
  region              = "us-west-2"
  cluster_identifier  = "min"
  engine              = "aurora-postgresql"
  master_username     = "app"
  master_password     = "canary-aurora-3b81d0"
  skip_final_snapshot = true
  scaling_configuration {
    min_capacity = 2
    max_capacity = 4
  }
}

resource "aws_rds_cluster" "full" {
  cluster_identifier                  = "full"
  engine                              = "aurora-postgresql"
  engine_version                      = "16.3"
  master_username                     = "app"
  master_password                     = "canary-aurora-c47e15"
  db_subnet_group_name                = aws_db_subnet_group.full.name
  db_cluster_parameter_group_name     = aws_rds_cluster_parameter_group.full.name
  vpc_security_group_ids              = [aws_security_group.data.id]
  storage_encrypted                   = true
  deletion_protection                 = true
  backup_retention_period             = 14
  copy_tags_to_snapshot               = true
  iam_database_authentication_enabled = true
  enabled_cloudwatch_logs_exports     = ["postgresql"]
  skip_final_snapshot                 = true
  tags                                = { Team = "data" }
  scaling_configuration {
    min_capacity = 2
    max_capacity = 4
  }
  serverlessv2_scaling_configuration {
    min_capacity = 0.5
    max_capacity = 8
  }
}

resource "aws_rds_cluster_instance" "min" {
  region             = "us-west-2"
  identifier         = "min-1"
  cluster_identifier = aws_rds_cluster.min.id
  engine             = "aurora-postgresql"
  instance_class     = "db.r6g.large"
}

resource "aws_rds_cluster_instance" "full" {
  region                     = "us-west-2"
  identifier                 = "min-2"
  cluster_identifier         = aws_rds_cluster.min.id
  engine                     = "aurora-postgresql"
  instance_class             = "db.r6g.large"
  publicly_accessible        = false
  auto_minor_version_upgrade = false
  promotion_tier             = 2
  tags                       = { Team = "data" }
}

resource "aws_db_cluster_snapshot" "min" {
  db_cluster_identifier          = aws_rds_cluster.full.id
  db_cluster_snapshot_identifier = "cluster-min"
}

resource "aws_db_cluster_snapshot" "full" {
  db_cluster_identifier          = aws_rds_cluster.full.id
  db_cluster_snapshot_identifier = "cluster-full"
  shared_accounts                = ["111122223333"]
}
