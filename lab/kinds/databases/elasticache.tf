resource "aws_elasticache_subnet_group" "min" {
  name       = "min"
  subnet_ids = [aws_subnet.a.id]
}

resource "aws_elasticache_subnet_group" "full" {
  name        = "full"
  description = "Private subnets"
  subnet_ids  = [aws_subnet.b.id, aws_subnet.a.id]
}

resource "aws_elasticache_cluster" "min" {
  cluster_id      = "min"
  engine          = "memcached"
  node_type       = "cache.t3.micro"
  num_cache_nodes = 1
}

# The emulator describes neither its security groups nor its parameter group.
resource "aws_elasticache_cluster" "full" {
  cluster_id               = "full"
  engine                   = "redis"
  engine_version           = "7.1"
  node_type                = "cache.t3.small"
  num_cache_nodes          = 1
  subnet_group_name        = aws_elasticache_subnet_group.full.name
  snapshot_retention_limit = 5
}

resource "aws_elasticache_user" "min" {
  user_id       = "min"
  user_name     = "min"
  engine        = "redis"
  access_string = "on ~* +@read"
  passwords     = ["canary-redis-64c2e9aa"]
}

resource "aws_elasticache_user" "full" {
  user_id       = "full"
  user_name     = "full"
  engine        = "redis"
  access_string = "on ~orders:* -@all +@read"
  authentication_mode { type = "iam" }
}
