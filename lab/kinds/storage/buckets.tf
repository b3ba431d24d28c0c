resource "aws_s3_account_public_access_block" "main" {
  block_public_acls   = true
  block_public_policy = true
}

resource "aws_s3_bucket" "min" { bucket = "acme-min" }

resource "aws_s3_bucket" "full" { bucket = "acme-full" }

resource "aws_s3_bucket" "logs" { bucket = "acme-logs" }

resource "aws_s3_bucket_policy" "logs" {
  bucket = aws_s3_bucket.logs.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow", Action = "s3:PutObject", Resource = "${aws_s3_bucket.logs.arn}/*"
      Principal = { Service = "logging.s3.amazonaws.com" }
    }]
  })
}

resource "aws_s3_bucket_logging" "min" {
  bucket        = aws_s3_bucket.min.id
  target_bucket = aws_s3_bucket_policy.logs.bucket
  target_prefix = ""
}

resource "aws_s3_bucket_logging" "full" {
  bucket        = aws_s3_bucket.full.id
  target_bucket = aws_s3_bucket_policy.logs.bucket
  target_prefix = "full/"
  target_grant {
    permission = "READ"
    grantee {
      type = "Group"
      uri  = "http://acs.amazonaws.com/groups/s3/LogDelivery"
    }
  }
}

resource "aws_s3_bucket_ownership_controls" "min" {
  bucket = aws_s3_bucket.min.id
  rule { object_ownership = "ObjectWriter" }
}

resource "aws_s3_bucket_ownership_controls" "full" {
  bucket = aws_s3_bucket.full.id
  rule { object_ownership = "BucketOwnerEnforced" }
}

resource "aws_s3_bucket_lifecycle_configuration" "min" {
  bucket = aws_s3_bucket.min.id
  rule {
    id     = "expire"
    status = "Enabled"
    filter { prefix = "tmp/" }
    expiration { days = 30 }
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "full" {
  bucket = aws_s3_bucket.full.id
  rule {
    id     = "archive"
    status = "Enabled"
    filter {
      tag {
        key   = "Class"
        value = "cold"
      }
    }
    transition {
      days          = 30
      storage_class = "STANDARD_IA"
    }
    noncurrent_version_transition {
      noncurrent_days = 30
      storage_class   = "GLACIER"
    }
    noncurrent_version_expiration { noncurrent_days = 90 }
  }
  rule {
    id     = "uploads"
    status = "Disabled"
    filter { prefix = "uploads/" }
    expiration { date = "2040-01-01T00:00:00Z" }
    abort_incomplete_multipart_upload { days_after_initiation = 7 }
  }
}

resource "aws_s3_bucket_cors_configuration" "min" {
  bucket = aws_s3_bucket.min.id
  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = ["https://example.com"]
  }
}

resource "aws_s3_bucket_cors_configuration" "full" {
  bucket = aws_s3_bucket.full.id
  cors_rule {
    allowed_headers = ["*"]
    allowed_methods = ["PUT", "POST"]
    allowed_origins = ["https://example.com", "https://app.example.com"]
    expose_headers  = ["ETag"]
    max_age_seconds = 3000
  }
  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = ["https://example.org"]
  }
}

resource "aws_s3_bucket_website_configuration" "min" {
  bucket = aws_s3_bucket.min.id
  redirect_all_requests_to { host_name = "example.com" }
}

resource "aws_s3_bucket_website_configuration" "full" {
  bucket = aws_s3_bucket.full.id
  index_document { suffix = "index.html" }
  error_document { key = "error.html" }
  routing_rule {
    condition { key_prefix_equals = "docs/" }
    redirect { replace_key_prefix_with = "manual/" }
  }
  routing_rule {
    condition { http_error_code_returned_equals = "404" }
    redirect {
      host_name          = "example.com"
      protocol           = "https"
      http_redirect_code = "302"
    }
  }
}

resource "aws_s3_bucket" "locked_min" {
  bucket              = "acme-locked-min"
  object_lock_enabled = true
}

resource "aws_s3_bucket" "locked_full" {
  bucket              = "acme-locked-full"
  object_lock_enabled = true
}

resource "aws_s3_bucket_object_lock_configuration" "min" { bucket = aws_s3_bucket.locked_min.id }

resource "aws_s3_bucket_object_lock_configuration" "full" {
  bucket = aws_s3_bucket.locked_full.id
  rule {
    default_retention {
      mode = "GOVERNANCE"
      days = 5
    }
  }
}

resource "aws_iam_role" "replication" {
  name = "replication"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "s3.amazonaws.com" } }]
  })
}

resource "aws_s3_bucket_replication_configuration" "min" {
  bucket = aws_s3_bucket.locked_min.id
  role   = aws_iam_role.replication.arn
  rule {
    id       = "all"
    status   = "Enabled"
    priority = 1
    filter { prefix = "" }
    delete_marker_replication { status = "Disabled" }
    destination { bucket = aws_s3_bucket.locked_full.arn }
  }
}

resource "aws_s3_bucket_replication_configuration" "full" {
  bucket = aws_s3_bucket.locked_full.id
  role   = aws_iam_role.replication.arn
  dynamic "rule" {
    for_each = ["Enabled", "Disabled"]
    content {
      id       = lower(rule.value)
      status   = rule.value
      priority = 1
      filter { prefix = "" }
      delete_marker_replication { status = "Disabled" }
      destination { bucket = aws_s3_bucket.locked_min.arn }
    }
  }
}

resource "aws_sns_topic" "uploads" { name = "uploads" }

resource "aws_s3_bucket_notification" "min" { bucket = aws_s3_bucket.min.id }

resource "aws_s3_bucket_notification" "full" {
  bucket = aws_s3_bucket.full.id
  topic {
    topic_arn     = aws_sns_topic.uploads.arn
    events        = ["s3:ObjectCreated:*", "s3:ObjectRemoved:*"]
    filter_prefix = "in/"
    filter_suffix = ".csv"
  }
  queue {
    id        = "images"
    queue_arn = "arn:aws:sqs:us-east-1:123456789012:images"
    events    = ["s3:ObjectCreated:Put"]
  }
  lambda_function {
    lambda_function_arn = "arn:aws:lambda:us-east-1:123456789012:function:resize"
    events              = ["s3:ObjectCreated:Copy"]
    filter_prefix       = "copies/"
  }
}

resource "aws_s3_bucket_accelerate_configuration" "min" {
  bucket = aws_s3_bucket.min.id
  status = "Enabled"
}

resource "aws_s3_bucket_accelerate_configuration" "full" {
  bucket = aws_s3_bucket.full.id
  status = "Enabled"
}
