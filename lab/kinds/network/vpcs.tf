resource "aws_vpc" "min" { cidr_block = "10.10.0.0/16" }

resource "aws_vpc" "full" {
  cidr_block                       = "10.20.0.0/16"
  assign_generated_ipv6_cidr_block = true
  enable_dns_support               = true
  enable_dns_hostnames             = true
  tags                             = { Name = "full" }
}

resource "aws_vpc" "spare" {
  cidr_block       = "10.30.0.0/16"
  instance_tenancy = "dedicated"
}

resource "aws_vpc" "empty" { cidr_block = "10.40.0.0/16" }

resource "aws_default_vpc" "min" {}

resource "aws_vpc_ipv4_cidr_block_association" "min" {
  vpc_id     = aws_vpc.min.id
  cidr_block = "10.11.0.0/16"
}

resource "aws_vpc_ipv4_cidr_block_association" "full" {
  vpc_id     = aws_vpc.full.id
  cidr_block = "100.64.0.0/16"
}

resource "aws_vpc_dhcp_options" "own" {
  count               = 2
  domain_name_servers = ["10.20.0.${count.index + 10}"]
}

resource "aws_vpc_dhcp_options_association" "min" {
  vpc_id          = aws_vpc.min.id
  dhcp_options_id = aws_vpc_dhcp_options.own[0].id
}

resource "aws_vpc_dhcp_options_association" "full" {
  vpc_id          = aws_vpc.full.id
  dhcp_options_id = aws_vpc_dhcp_options.own[1].id
}

resource "aws_subnet" "min" {
  vpc_id     = aws_vpc.full.id
  cidr_block = "10.20.0.0/24"
}

# The emulator cannot find a subnet by its IPv6 range, so this has none.
resource "aws_subnet" "full" {
  vpc_id                  = aws_vpc.full.id
  availability_zone       = "us-east-1b"
  cidr_block              = "10.20.1.0/24"
  map_public_ip_on_launch = true
  tags                    = { Name = "full" }
}

resource "aws_subnet" "spare" {
  vpc_id            = aws_vpc.full.id
  availability_zone = "us-east-1c"
  cidr_block        = "10.20.2.0/24"
}

resource "aws_default_subnet" "min" { availability_zone = "us-east-1a" }

resource "aws_default_subnet" "full" {
  availability_zone       = "us-east-1b"
  map_public_ip_on_launch = false
  tags                    = { Name = "full" }
}

resource "aws_vpc_peering_connection" "min" {
  vpc_id      = aws_vpc.min.id
  peer_vpc_id = aws_vpc.full.id
}

resource "aws_vpc_peering_connection" "full" {
  vpc_id      = aws_vpc.full.id
  peer_vpc_id = aws_vpc.spare.id
  auto_accept = true
  requester { allow_remote_vpc_dns_resolution = true }
  accepter { allow_remote_vpc_dns_resolution = true }
  tags = { Name = "full" }
}

resource "aws_vpc_peering_connection" "parts" {
  vpc_id      = aws_vpc.min.id
  peer_vpc_id = aws_vpc.spare.id
  tags        = { Name = "parts" }
}

resource "aws_vpc_peering_connection_accepter" "min" {
  vpc_peering_connection_id = aws_vpc_peering_connection.min.id
  auto_accept               = true
}

resource "aws_vpc_peering_connection_accepter" "full" {
  vpc_peering_connection_id = aws_vpc_peering_connection.parts.id
  auto_accept               = true
  tags                      = { Name = "parts" }
}

resource "aws_vpc_peering_connection_options" "min" {
  vpc_peering_connection_id = aws_vpc_peering_connection_accepter.min.id
}

resource "aws_vpc_peering_connection_options" "full" {
  vpc_peering_connection_id = aws_vpc_peering_connection_accepter.full.id
  requester { allow_remote_vpc_dns_resolution = true }
  accepter { allow_remote_vpc_dns_resolution = true }
}

resource "aws_cloudwatch_log_group" "flows" { name = "flows" }

resource "aws_flow_log" "min" {
  vpc_id          = aws_vpc.min.id
  traffic_type    = "ALL"
  log_destination = aws_cloudwatch_log_group.flows.arn
  iam_role_arn    = "arn:aws:iam::123456789012:role/flows"
}

resource "aws_flow_log" "full" {
  subnet_id                = aws_subnet.full.id
  traffic_type             = "REJECT"
  log_destination          = aws_cloudwatch_log_group.flows.arn
  iam_role_arn             = "arn:aws:iam::123456789012:role/flows"
  max_aggregation_interval = 60
  tags                     = { Name = "full" }
}
