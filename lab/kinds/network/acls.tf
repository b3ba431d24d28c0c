resource "aws_network_acl" "min" { vpc_id = aws_vpc.full.id }

resource "aws_network_acl" "full" {
  vpc_id     = aws_vpc.full.id
  subnet_ids = [aws_subnet.spare.id]
  ingress {
    rule_no    = 90
    action     = "deny"
    protocol   = "all"
    cidr_block = "198.51.100.0/24"
    from_port  = 0
    to_port    = 0
  }
  ingress {
    rule_no    = 100
    action     = "allow"
    protocol   = "tcp"
    cidr_block = "10.0.0.0/8"
    from_port  = 443
    to_port    = 443
  }
  ingress {
    rule_no    = 110
    action     = "allow"
    protocol   = "esp"
    cidr_block = "10.0.0.0/8"
    from_port  = 0
    to_port    = 0
  }
  egress {
    rule_no         = 100
    action          = "allow"
    protocol        = "udp"
    ipv6_cidr_block = "2001:db8::/32"
    from_port       = 1024
    to_port         = 65535
  }
  tags = { Name = "full" }
}

resource "aws_network_acl" "parts" { vpc_id = aws_vpc.full.id }

resource "aws_network_acl_rule" "min" {
  network_acl_id = aws_network_acl.parts.id
  rule_number    = 100
  protocol       = "-1"
  rule_action    = "allow"
  cidr_block     = "10.0.0.0/8"
}

resource "aws_network_acl_rule" "full" {
  network_acl_id = aws_network_acl.parts.id
  rule_number    = 100
  egress         = true
  protocol       = "tcp"
  rule_action    = "allow"
  cidr_block     = "0.0.0.0/0"
  from_port      = 443
  to_port        = 443
}

resource "aws_network_acl_association" "min" {
  network_acl_id = aws_network_acl.parts.id
  subnet_id      = aws_subnet.min.id
}

resource "aws_network_acl_association" "full" {
  network_acl_id = aws_network_acl.parts.id
  subnet_id      = aws_subnet.full.id
}

resource "aws_default_network_acl" "min" { default_network_acl_id = aws_vpc.spare.default_network_acl_id }

resource "aws_default_network_acl" "full" {
  default_network_acl_id = aws_vpc.min.default_network_acl_id
  ingress {
    rule_no    = 100
    action     = "allow"
    protocol   = -1
    cidr_block = "10.0.0.0/8"
    from_port  = 0
    to_port    = 0
  }
  tags = { Name = "full" }
  # Subnets join it by themselves.
  lifecycle { ignore_changes = [subnet_ids] }
}
