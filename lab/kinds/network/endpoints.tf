locals {
  read_only = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = "*", Action = "s3:GetObject", Resource = "arn:aws:s3:::acme/*" }]
  })
}

resource "aws_security_group" "some" {
  count  = 3
  name   = "some-${count.index}"
  vpc_id = aws_vpc.full.id
}

resource "aws_vpc_endpoint" "min" {
  vpc_id       = aws_vpc.full.id
  service_name = "com.amazonaws.us-east-1.dynamodb"
}

resource "aws_vpc_endpoint" "full" {
  vpc_id              = aws_vpc.full.id
  service_name        = "com.amazonaws.us-east-1.s3"
  vpc_endpoint_type   = "Interface"
  subnet_ids          = [aws_subnet.full.id, aws_subnet.spare.id]
  security_group_ids  = [aws_security_group.some[0].id]
  private_dns_enabled = true
  policy              = local.read_only
  tags                = { Name = "full" }
}

resource "aws_vpc_endpoint" "gateway" {
  vpc_id       = aws_vpc.full.id
  service_name = "com.amazonaws.us-east-1.s3"
}

resource "aws_vpc_endpoint" "interface" {
  vpc_id            = aws_vpc.full.id
  service_name      = "com.amazonaws.us-east-1.sqs"
  vpc_endpoint_type = "Interface"
}

# Its route is in the table, and not in the table's entry.
resource "aws_vpc_endpoint" "routed" {
  vpc_id          = aws_vpc.min.id
  service_name    = "com.amazonaws.us-east-1.s3"
  route_table_ids = [aws_route_table.main.id]
}

resource "aws_vpc_endpoint_policy" "min" { vpc_endpoint_id = aws_vpc_endpoint.interface.id }

resource "aws_vpc_endpoint_policy" "full" {
  vpc_endpoint_id = aws_vpc_endpoint.gateway.id
  policy          = local.read_only
}

resource "aws_vpc_endpoint_route_table_association" "min" {
  vpc_endpoint_id = aws_vpc_endpoint.gateway.id
  route_table_id  = aws_route_table.full.id
}

resource "aws_vpc_endpoint_route_table_association" "full" {
  vpc_endpoint_id = aws_vpc_endpoint.gateway.id
  route_table_id  = aws_route_table.parts.id
}

resource "aws_vpc_endpoint_security_group_association" "min" {
  vpc_endpoint_id   = aws_vpc_endpoint.interface.id
  security_group_id = aws_security_group.some[0].id
}

resource "aws_vpc_endpoint_security_group_association" "full" {
  vpc_endpoint_id   = aws_vpc_endpoint.interface.id
  security_group_id = aws_security_group.some[1].id
}
