states: [s3://acme-tfstate, s3://acme-later]
revert: high
rules:
  - {
      address: [aws_iam_role.approved, aws_iam_role.offered],
      state: "prod/**",
      settings: managed_policy_arns,
      mode: approve,
    }
  - { state: "prod/**", appliers: "arn:aws:iam::*:role/terraform-ci" }
groupAfter: 2
fallback: [{ email: daily@example.com, digest: true }]
sweep: { unmanaged: true }
