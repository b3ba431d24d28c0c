resource "aws_launch_template" "workers" {
  name          = "workers"
  image_id      = local.image
  instance_type = "t3.micro"
}

resource "aws_lb_target_group" "web" {
  count    = 3
  name     = "web-${count.index}"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.main.id
}

resource "aws_autoscaling_group" "min" {
  name                      = "min"
  min_size                  = 0
  max_size                  = 2
  vpc_zone_identifier       = [aws_subnet.a.id]
  wait_for_capacity_timeout = "0"
  launch_template { id = aws_launch_template.workers.id }
}

resource "aws_autoscaling_group" "full" {
  name                      = "full"
  min_size                  = 1
  max_size                  = 4
  desired_capacity          = 2
  vpc_zone_identifier       = local.subnets
  health_check_type         = "ELB"
  health_check_grace_period = 120
  protect_from_scale_in     = true
  suspended_processes       = ["AZRebalance"]
  wait_for_capacity_timeout = "0"
  launch_template {
    id      = aws_launch_template.workers.id
    version = "$Latest"
  }
}

resource "aws_autoscaling_attachment" "min" {
  autoscaling_group_name = aws_autoscaling_group.min.name
  lb_target_group_arn    = aws_lb_target_group.web[0].arn
}

resource "aws_autoscaling_attachment" "full" {
  autoscaling_group_name = aws_autoscaling_group.min.name
  lb_target_group_arn    = aws_lb_target_group.web[1].arn
}

resource "aws_autoscaling_schedule" "min" {
  scheduled_action_name  = "night"
  autoscaling_group_name = aws_autoscaling_group.min.name
  recurrence             = "0 22 * * *"
}

resource "aws_autoscaling_schedule" "full" {
  scheduled_action_name  = "morning"
  autoscaling_group_name = aws_autoscaling_group.min.name
  min_size               = -1
  max_size               = 4
  desired_capacity       = 2
  recurrence             = "0 6 * * *"
  time_zone              = "Europe/London"
}
