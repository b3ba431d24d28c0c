resource "aws_route53_zone" "min" {
  name = "example.com"
}

resource "aws_route53_zone" "full" {
  name    = "internal.example.com"
  comment = "Private names"
  vpc { vpc_id = aws_vpc.edge[0].id }
  # The provider asks for this beside aws_route53_zone_association.
  lifecycle { ignore_changes = [vpc] }
}

resource "aws_route53_zone_association" "min" {
  zone_id = aws_route53_zone.full.zone_id
  vpc_id  = aws_vpc.edge[1].id
}

resource "aws_route53_zone_association" "full" {
  zone_id    = aws_route53_zone.full.zone_id
  vpc_id     = aws_vpc.edge[2].id
  vpc_region = "us-east-1"
}

resource "aws_route53_record" "min" {
  zone_id = aws_route53_zone.min.zone_id
  name    = "WWW"
  type    = "A"
  ttl     = 300
  records = ["192.0.2.1", "192.0.2.2"]
}

resource "aws_route53_record" "full" {
  zone_id         = aws_route53_zone.min.zone_id
  name            = "api.example.com."
  type            = "CNAME"
  ttl             = 60
  records         = ["blue.example.net"]
  set_identifier  = "Blue one"
  health_check_id = aws_route53_health_check.full.id
  weighted_routing_policy { weight = 90 }
}

resource "aws_route53_record" "green" {
  zone_id        = aws_route53_zone.min.zone_id
  name           = "api"
  type           = "CNAME"
  ttl            = 60
  records        = ["green.example.net"]
  set_identifier = "green"
  weighted_routing_policy { weight = 10 }
}

resource "aws_route53_record" "text" {
  zone_id = aws_route53_zone.min.zone_id
  name    = ""
  type    = "TXT"
  ttl     = 300
  records = ["v=spf1 -all", "first\"\"second"]
}

resource "aws_route53_record" "wildcard" {
  zone_id = aws_route53_zone.min.zone_id
  name    = "*.example.com"
  type    = "A"
  alias {
    name                   = aws_lb.min.dns_name
    zone_id                = aws_lb.min.zone_id
    evaluate_target_health = true
  }
}

resource "aws_route53_health_check" "min" {
  type             = "TCP"
  ip_address       = "192.0.2.1"
  port             = 22
  request_interval = 30
}

resource "aws_route53_health_check" "full" {
  type              = "HTTPS_STR_MATCH"
  fqdn              = "blue.example.net"
  port              = 443
  resource_path     = "/health"
  search_string     = "ok"
  failure_threshold = 2
  request_interval  = 10
}

resource "aws_route53_zone" "exclusive" {
  name = "example.org"
}

resource "aws_route53_records_exclusive" "full" {
  zone_id = aws_route53_zone.exclusive.zone_id
  resource_record_set {
    name = "www.example.org"
    type = "TXT"
    ttl  = 300
    resource_records { value = "\"only this\"" }
  }
}
