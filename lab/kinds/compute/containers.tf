resource "aws_ecs_cluster" "min" { name = "min" }

resource "aws_ecs_cluster" "full" {
  name = "full"
  tags = { Name = "full" }
  setting {
    name  = "containerInsights"
    value = "enabled"
  }
  configuration {
    execute_command_configuration {
      logging    = "DEFAULT"
      kms_key_id = "arn:aws:kms:us-east-1:123456789012:key/11111111-2222-3333-4444-555555555555"
    }
  }
}

resource "aws_ecs_cluster_capacity_providers" "min" {
  cluster_name       = aws_ecs_cluster.min.name
  capacity_providers = ["FARGATE"]
}

resource "aws_ecs_cluster_capacity_providers" "full" {
  cluster_name       = aws_ecs_cluster.full.name
  capacity_providers = ["FARGATE", "FARGATE_SPOT"]
  default_capacity_provider_strategy {
    capacity_provider = "FARGATE"
    base              = 1
    weight            = 100
  }
}

resource "aws_ecs_task_definition" "app" {
  for_each              = toset(["app", "other"])
  family                = each.key
  network_mode          = "awsvpc"
  container_definitions = jsonencode([{ name = "app", image = "app:1", memory = 128, essential = true }])
}

# Both services have one name, which only their clusters tell apart.
resource "aws_ecs_service" "min" {
  name            = "api"
  cluster         = aws_ecs_cluster.min.name
  task_definition = "${aws_ecs_task_definition.app["app"].family}:${aws_ecs_task_definition.app["app"].revision}"
  # Without this block the provider crashes on the emulator's answer.
  network_configuration {
    subnets         = local.subnets
    security_groups = [aws_security_group.app.id]
  }
}

resource "aws_ecs_service" "full" {
  name            = "api"
  cluster         = aws_ecs_cluster.full.id
  task_definition = aws_ecs_task_definition.app["app"].arn
  desired_count   = 2
  tags            = { Name = "api" }
  network_configuration {
    subnets          = local.subnets
    security_groups  = [aws_security_group.app.id]
    assign_public_ip = false
  }
}

resource "aws_eks_cluster" "min" {
  name     = "min"
  role_arn = aws_iam_role.app.arn
  vpc_config { subnet_ids = local.subnets }
}

resource "aws_eks_cluster" "full" {
  name                      = "full"
  role_arn                  = aws_iam_role.app.arn
  enabled_cluster_log_types = ["api", "audit"]
  tags                      = { Name = "full" }
  vpc_config {
    subnet_ids              = local.subnets
    endpoint_private_access = true
    endpoint_public_access  = true
    public_access_cidrs     = ["198.51.100.0/24"]
  }
}

resource "aws_eks_node_group" "min" {
  cluster_name    = aws_eks_cluster.full.name
  node_group_name = "min"
  node_role_arn   = aws_iam_role.app.arn
  subnet_ids      = local.subnets
  # Left out, the emulator invents a key and the group is replaced.
  remote_access { ec2_ssh_key = "operators" }
  scaling_config {
    min_size     = 1
    max_size     = 2
    desired_size = 1
  }
}

resource "aws_eks_node_group" "full" {
  cluster_name    = aws_eks_cluster.full.name
  node_group_name = "full"
  node_role_arn   = aws_iam_role.app.arn
  subnet_ids      = local.subnets
  labels          = { tier = "batch" }
  tags            = { Name = "full" }
  remote_access { ec2_ssh_key = "operators" }
  scaling_config {
    min_size     = 2
    max_size     = 6
    desired_size = 3
  }
  taint {
    key    = "dedicated"
    value  = "batch"
    effect = "NO_SCHEDULE"
  }
}
