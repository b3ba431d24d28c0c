terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
  backend "s3" {
    region         = "us-east-1"
    use_lockfile   = true
    use_path_style = true
  }
}

provider "aws" {
  region            = "us-east-1"
  s3_use_path_style = true
  # It counts attempts. One fails on any dropped connection, and the default retries a real fault for many minutes.
  max_retries = 4
  default_tags {
    tags = { Environment = "prod" }
  }
}
