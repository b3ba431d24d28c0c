resource "aws_instance" "min" {
  ami           = local.image
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.a.id
}

resource "aws_instance" "full" {
  ami                     = local.image
  instance_type           = "t3.small"
  subnet_id               = aws_subnet.a.id
  vpc_security_group_ids  = [aws_security_group.app.id]
  iam_instance_profile    = aws_iam_instance_profile.app.name
  disable_api_termination = true
  user_data               = "#!/bin/sh\necho ready\n"
  tags                    = { Name = "full" }
  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }
}

resource "aws_ebs_volume" "data" {
  count             = 2
  availability_zone = "us-east-1a"
  size              = 1
}

resource "aws_volume_attachment" "min" {
  device_name = "/dev/sdh"
  instance_id = aws_instance.full.id
  volume_id   = aws_ebs_volume.data[0].id
}

resource "aws_volume_attachment" "full" {
  device_name  = "/dev/sdi"
  instance_id  = aws_instance.full.id
  volume_id    = aws_ebs_volume.data[1].id
  force_detach = true
  skip_destroy = true
}

resource "aws_launch_template" "min" { name = "min" }

resource "aws_launch_template" "full" {
  name                   = "full"
  image_id               = local.image
  instance_type          = "t3.micro"
  key_name               = "operators"
  vpc_security_group_ids = [aws_security_group.app.id]
  user_data              = base64encode("#!/bin/sh\necho ready\n")
  tags                   = { Name = "full" }
  iam_instance_profile { name = aws_iam_instance_profile.app.name }
  metadata_options { http_tokens = "required" }
}

resource "aws_instance" "parked" {
  ami           = local.image
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.b.id
}

resource "aws_ec2_instance_state" "min" {
  instance_id = aws_instance.full.id
  state       = "running"
}

resource "aws_ec2_instance_state" "full" {
  instance_id = aws_instance.parked.id
  state       = "stopped"
  force       = true
}

resource "aws_network_interface_sg_attachment" "min" {
  network_interface_id = aws_instance.parked.primary_network_interface_id
  security_group_id    = aws_security_group.app.id
}

resource "aws_network_interface_sg_attachment" "full" {
  network_interface_id = aws_instance.parked.primary_network_interface_id
  security_group_id    = aws_security_group.other.id
}
