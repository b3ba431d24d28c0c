resource "aws_wafv2_ip_set" "min" {
  name               = "min"
  scope              = "CLOUDFRONT"
  ip_address_version = "IPV6"
}

resource "aws_wafv2_ip_set" "full" {
  name               = "full"
  description        = "Offices"
  scope              = "REGIONAL"
  ip_address_version = "IPV4"
  addresses          = ["192.0.2.0/24", "198.51.100.7/32"]
}

resource "aws_wafv2_web_acl" "min" {
  name  = "min"
  scope = "CLOUDFRONT"
  default_action {
    allow {}
  }
  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "min"
    sampled_requests_enabled   = false
  }
}

resource "aws_wafv2_web_acl" "full" {
  name        = "full"
  description = "Offices only"
  scope       = "REGIONAL"
  default_action {
    block {}
  }
  rule {
    name     = "common"
    priority = 0
    override_action {
      none {}
    }
    statement {
      managed_rule_group_statement {
        vendor_name = "AWS"
        name        = "AWSManagedRulesCommonRuleSet"
        rule_action_override {
          name = "SizeRestrictions_BODY"
          action_to_use {
            count {}
          }
        }
      }
    }
    visibility_config {
      cloudwatch_metrics_enabled = true
      metric_name                = "common"
      sampled_requests_enabled   = true
    }
  }
  rule {
    name     = "rate"
    priority = 1
    action {
      block {}
    }
    statement {
      rate_based_statement { limit = 1000 }
    }
    visibility_config {
      cloudwatch_metrics_enabled = true
      metric_name                = "rate"
      sampled_requests_enabled   = true
    }
  }
  rule {
    name     = "offices"
    priority = 2
    action {
      allow {}
    }
    statement {
      ip_set_reference_statement { arn = aws_wafv2_ip_set.full.arn }
    }
    visibility_config {
      cloudwatch_metrics_enabled = true
      metric_name                = "offices"
      sampled_requests_enabled   = true
    }
  }
  visibility_config {
    cloudwatch_metrics_enabled = true
    metric_name                = "full"
    sampled_requests_enabled   = true
  }
}

resource "aws_wafv2_web_acl_association" "min" {
  resource_arn = aws_lb.min.arn
  web_acl_arn  = aws_wafv2_web_acl.full.arn
}

resource "aws_wafv2_web_acl_association" "full" {
  resource_arn = aws_lb.full.arn
  web_acl_arn  = aws_wafv2_web_acl.full.arn
}

resource "aws_wafv2_web_acl_logging_configuration" "min" {
  resource_arn            = aws_wafv2_web_acl.min.arn
  log_destination_configs = ["arn:aws:s3:::aws-waf-logs-acme"]
}

resource "aws_wafv2_web_acl_logging_configuration" "full" {
  resource_arn            = aws_wafv2_web_acl.full.arn
  log_destination_configs = ["arn:aws:logs:us-east-1:123456789012:log-group:aws-waf-logs-full"]
  redacted_fields {
    single_header { name = "authorization" }
  }
  redacted_fields {
    query_string {}
  }
  logging_filter {
    default_behavior = "KEEP"
    filter {
      behavior    = "DROP"
      requirement = "MEETS_ALL"
      condition {
        action_condition { action = "COUNT" }
      }
    }
  }
}
