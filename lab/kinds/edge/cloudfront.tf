resource "aws_cloudfront_origin_access_control" "min" {
  name                              = "min"
  origin_access_control_origin_type = "s3"
  signing_behavior                  = "no-override"
  signing_protocol                  = "sigv4"
}

resource "aws_cloudfront_origin_access_control" "full" {
  name                              = "full"
  description                       = "Signs for the site"
  origin_access_control_origin_type = "s3"
  signing_behavior                  = "always"
  signing_protocol                  = "sigv4"
}

resource "aws_cloudfront_distribution" "min" {
  enabled             = true
  wait_for_deployment = false
  origin {
    origin_id   = "site"
    domain_name = "acme-site.s3.us-east-1.amazonaws.com"
  }
  default_cache_behavior {
    target_origin_id       = "site"
    viewer_protocol_policy = "allow-all"
    allowed_methods        = ["GET", "HEAD"]
    cached_methods         = ["GET", "HEAD"]
    # The emulator cannot read a distribution back without these ids and the block below.
    cache_policy_id            = "658327ea-f89d-4fab-a63d-7e88639e58f6"
    origin_request_policy_id   = "88a5eaf4-2fd4-4709-b370-b4c650ea3fcf"
    response_headers_policy_id = "67f7725c-6f97-4210-82d7-5512b31e9d03"
    forwarded_values {
      query_string = false
      cookies { forward = "none" }
    }
  }
  restrictions {
    geo_restriction { restriction_type = "none" }
  }
  viewer_certificate {
    cloudfront_default_certificate = true
    ssl_support_method             = "sni-only"
  }
}

resource "aws_cloudfront_distribution" "full" {
  enabled             = true
  wait_for_deployment = false
  aliases             = ["site0.example.com", "www.example.com"]
  default_root_object = "index.html"
  web_acl_id          = aws_wafv2_web_acl.min.arn
  origin {
    origin_id   = "app"
    domain_name = "app.example.com"
    origin_path = "/live"
    custom_origin_config {
      http_port              = 80
      https_port             = 443
      origin_protocol_policy = "https-only"
      origin_ssl_protocols   = ["TLSv1.2"]
    }
    custom_header {
      name  = "X-Origin-Verify"
      value = "shared-with-cloudfront"
    }
  }
  default_cache_behavior {
    target_origin_id       = "app"
    viewer_protocol_policy = "redirect-to-https"
    allowed_methods        = ["GET", "HEAD"]
    cached_methods         = ["GET", "HEAD"]
    # The emulator cannot read a distribution back without these ids and the block below.
    cache_policy_id            = "658327ea-f89d-4fab-a63d-7e88639e58f6"
    origin_request_policy_id   = "88a5eaf4-2fd4-4709-b370-b4c650ea3fcf"
    response_headers_policy_id = "67f7725c-6f97-4210-82d7-5512b31e9d03"
    forwarded_values {
      query_string = false
      cookies { forward = "none" }
    }
  }
  logging_config {
    bucket = "acme-logs.s3.amazonaws.com"
    prefix = "site/"
  }
  restrictions {
    geo_restriction {
      restriction_type = "whitelist"
      locations        = ["DE", "FR"]
    }
  }
  viewer_certificate {
    acm_certificate_arn      = aws_acm_certificate.edge[0].arn
    ssl_support_method       = "sni-only"
    minimum_protocol_version = "TLSv1.2_2021"
  }
  # The emulator reads this back as true beside any certificate.
  lifecycle { ignore_changes = [viewer_certificate[0].cloudfront_default_certificate] }
}
