resource "aws_vpc" "edge" {
  count      = 4
  cidr_block = "10.${count.index}.0.0/16"
}

resource "aws_subnet" "edge" {
  count             = 3
  vpc_id            = aws_vpc.edge[0].id
  cidr_block        = "10.0.${count.index}.0/24"
  availability_zone = "us-east-1${["a", "b", "c"][count.index]}"
}

resource "aws_security_group" "edge" {
  count  = 2
  name   = "edge-${count.index}"
  vpc_id = aws_vpc.edge[0].id
}

resource "aws_acm_certificate" "edge" {
  count             = 4
  domain_name       = "site${count.index}.example.com"
  validation_method = "DNS"
}

resource "aws_lb" "min" {
  name    = "min"
  subnets = slice(aws_subnet.edge[*].id, 0, 2)
}

resource "aws_lb" "full" {
  name                       = "full"
  subnets                    = aws_subnet.edge[*].id
  security_groups            = [aws_security_group.edge[0].id]
  ip_address_type            = "ipv4"
  enable_deletion_protection = true
  drop_invalid_header_fields = true
  desync_mitigation_mode     = "strictest"
  idle_timeout               = 120
  access_logs {
    enabled = true
    bucket  = "acme-logs"
    prefix  = "full"
  }
}

resource "aws_lb" "network" {
  name                             = "network"
  load_balancer_type               = "network"
  internal                         = true
  subnets                          = slice(aws_subnet.edge[*].id, 0, 2)
  enable_cross_zone_load_balancing = true
}

resource "aws_lb_target_group" "min" {
  name        = "min"
  port        = 80
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = aws_vpc.edge[0].id
}

resource "aws_lb_target_group" "full" {
  name                 = "full"
  port                 = 8080
  protocol             = "HTTP"
  target_type          = "ip"
  vpc_id               = aws_vpc.edge[0].id
  deregistration_delay = 30
  health_check {
    path                = "/health"
    port                = "8081"
    matcher             = "200-299"
    interval            = 15
    timeout             = 4
    healthy_threshold   = 2
    unhealthy_threshold = 4
  }
  stickiness {
    type            = "lb_cookie"
    cookie_duration = 600
  }
}

resource "aws_lb_target_group" "spare" {
  name        = "spare"
  target_type = "lambda"
}

resource "aws_lb_target_group_attachment" "min" {
  target_group_arn = aws_lb_target_group.min.arn
  target_id        = "10.0.0.10"
}

resource "aws_lb_target_group_attachment" "full" {
  target_group_arn = aws_lb_target_group.full.arn
  target_id        = "10.0.0.11"
  port             = 9090
}

resource "aws_lb_listener" "min" {
  load_balancer_arn = aws_lb.min.arn
  port              = 80
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.min.arn
  }
}

resource "aws_lb_listener" "redirect" {
  load_balancer_arn = aws_lb.full.arn
  port              = 80
  default_action {
    type = "redirect"
    redirect {
      port        = "443"
      protocol    = "HTTPS"
      status_code = "HTTP_301"
    }
  }
}

resource "aws_lb_listener" "full" {
  load_balancer_arn = aws_lb.full.arn
  port              = 443
  protocol          = "HTTPS"
  ssl_policy        = "ELBSecurityPolicy-TLS-1-2-2017-01"
  certificate_arn   = aws_acm_certificate.edge[0].arn
  default_action {
    type = "fixed-response"
    fixed_response {
      content_type = "text/plain"
      message_body = "Forbidden"
      status_code  = "403"
    }
  }
}

resource "aws_lb_listener_certificate" "min" {
  listener_arn    = aws_lb_listener.full.arn
  certificate_arn = aws_acm_certificate.edge[1].arn
}

resource "aws_lb_listener_certificate" "full" {
  listener_arn    = aws_lb_listener.full.arn
  certificate_arn = aws_acm_certificate.edge[2].arn
}

resource "aws_lb_listener_rule" "min" {
  listener_arn = aws_lb_listener.min.arn
  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.min.arn
  }
  condition {
    path_pattern { values = ["/api/*"] }
  }
}

resource "aws_lb_listener_rule" "full" {
  listener_arn = aws_lb_listener.full.arn
  priority     = 10
  action {
    type = "forward"
    forward {
      target_group {
        arn    = aws_lb_target_group.full.arn
        weight = 90
      }
      target_group {
        arn    = aws_lb_target_group.min.arn
        weight = 10
      }
      stickiness {
        enabled  = true
        duration = 600
      }
    }
  }
  condition {
    host_header { values = ["admin.example.com"] }
  }
  condition {
    source_ip { values = ["192.0.2.0/24"] }
  }
  condition {
    http_header {
      http_header_name = "X-Origin-Verify"
      values           = ["shared-with-cloudfront"]
    }
  }
}

# The emulator empties a listener's certificate list when its default changes, so that is done to one with no list.
resource "aws_lb_listener" "other" {
  load_balancer_arn = aws_lb.min.arn
  port              = 443
  protocol          = "HTTPS"
  certificate_arn   = aws_acm_certificate.edge[0].arn
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.min.arn
  }
}
