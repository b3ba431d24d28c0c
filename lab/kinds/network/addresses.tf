resource "aws_eip" "nat" { domain = "vpc" }

resource "aws_eip" "min" { domain = "vpc" }

resource "aws_eip" "full" {
  domain = "vpc"
  tags   = { Name = "full" }
}

resource "aws_eip_association" "min" {
  allocation_id        = aws_eip.min.id
  network_interface_id = aws_network_interface.min.id
}

resource "aws_eip_association" "full" {
  allocation_id        = aws_eip.full.id
  network_interface_id = aws_network_interface.full.id
  allow_reassociation  = true
}

resource "aws_network_interface" "min" { subnet_id = aws_subnet.min.id }

resource "aws_network_interface" "full" {
  subnet_id         = aws_subnet.min.id
  description       = "Appliance"
  private_ips       = ["10.20.0.50"]
  security_groups   = [aws_security_group.some[0].id, aws_security_group.some[1].id]
  source_dest_check = false
  tags              = { Name = "full" }
}

resource "aws_network_interface_sg_attachment" "min" {
  network_interface_id = aws_network_interface.min.id
  security_group_id    = aws_security_group.some[0].id
}

resource "aws_network_interface_sg_attachment" "full" {
  network_interface_id = aws_network_interface.min.id
  security_group_id    = aws_security_group.some[1].id
}

resource "aws_ec2_managed_prefix_list" "min" {
  name           = "min"
  address_family = "IPv4"
  max_entries    = 5
}

resource "aws_ec2_managed_prefix_list" "full" {
  name           = "full"
  address_family = "IPv4"
  max_entries    = 5
  entry { cidr = "192.0.2.0/24" }
  entry {
    cidr        = "198.51.100.0/24"
    description = "Office"
  }
  tags = { Name = "full" }
}

resource "aws_ec2_managed_prefix_list" "parts" {
  name           = "parts"
  address_family = "IPv4"
  max_entries    = 5
  lifecycle { ignore_changes = [entry] }
}

resource "aws_ec2_managed_prefix_list_entry" "min" {
  prefix_list_id = aws_ec2_managed_prefix_list.parts.id
  cidr           = "10.1.0.0/16"
}

resource "aws_ec2_managed_prefix_list_entry" "full" {
  prefix_list_id = aws_ec2_managed_prefix_list.parts.id
  cidr           = "10.2.0.0/16"
  description    = "Branch"
}
