resource "aws_internet_gateway" "min" {}

resource "aws_internet_gateway" "full" {
  vpc_id = aws_vpc.full.id
  tags   = { Name = "full" }
}

resource "aws_internet_gateway" "parts" { count = 2 }

resource "aws_internet_gateway_attachment" "min" {
  internet_gateway_id = aws_internet_gateway.parts[0].id
  vpc_id              = aws_vpc.min.id
}

resource "aws_internet_gateway_attachment" "full" {
  internet_gateway_id = aws_internet_gateway.parts[1].id
  vpc_id              = aws_vpc.spare.id
}

resource "aws_egress_only_internet_gateway" "min" { vpc_id = aws_vpc.min.id }

resource "aws_egress_only_internet_gateway" "full" {
  vpc_id = aws_vpc.full.id
  tags   = { Name = "full" }
}

resource "aws_nat_gateway" "min" {
  connectivity_type = "private"
  subnet_id         = aws_subnet.min.id
}

resource "aws_nat_gateway" "full" {
  allocation_id = aws_eip.nat.id
  subnet_id     = aws_subnet.full.id
  tags          = { Name = "full" }
}

resource "aws_route_table" "min" { vpc_id = aws_vpc.full.id }

resource "aws_route_table" "full" {
  vpc_id = aws_vpc.full.id
  route {
    cidr_block     = "0.0.0.0/0"
    nat_gateway_id = aws_nat_gateway.full.id
  }
  route {
    ipv6_cidr_block        = "::/0"
    egress_only_gateway_id = aws_egress_only_internet_gateway.full.id
  }
  route {
    cidr_block                = "10.30.0.0/16"
    vpc_peering_connection_id = aws_vpc_peering_connection.full.id
  }
  route {
    cidr_block           = "192.168.0.0/24"
    network_interface_id = aws_network_interface.full.id
  }
  tags = { Name = "full" }
}

resource "aws_route_table" "parts" { vpc_id = aws_vpc.full.id }

resource "aws_route_table" "main" { vpc_id = aws_vpc.min.id }

resource "aws_route" "min" {
  route_table_id         = aws_route_table.parts.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.full.id
}

resource "aws_route" "full" {
  route_table_id             = aws_route_table.parts.id
  destination_prefix_list_id = aws_ec2_managed_prefix_list.full.id
  nat_gateway_id             = aws_nat_gateway.min.id
}

resource "aws_default_route_table" "min" { default_route_table_id = aws_default_vpc.min.default_route_table_id }

resource "aws_default_route_table" "full" {
  default_route_table_id = aws_vpc.spare.default_route_table_id
  route {
    cidr_block                = "10.20.0.0/16"
    vpc_peering_connection_id = aws_vpc_peering_connection.full.id
  }
  tags = { Name = "full" }
}

resource "aws_route_table_association" "min" {
  subnet_id      = aws_subnet.min.id
  route_table_id = aws_route_table.full.id
}

resource "aws_route_table_association" "full" {
  subnet_id      = aws_subnet.full.id
  route_table_id = aws_route_table.parts.id
}

resource "aws_main_route_table_association" "min" {
  vpc_id         = aws_vpc.min.id
  route_table_id = aws_route_table.main.id
}

resource "aws_main_route_table_association" "full" {
  vpc_id         = aws_vpc.full.id
  route_table_id = aws_route_table.full.id
}
