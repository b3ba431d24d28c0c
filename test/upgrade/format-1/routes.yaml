states: s3://acme-tfstate
notify: [{ email: you@example.com, minRisk: high }, { json: automation }]
teams:
  network:
    notify: [network@example.com, { chat: network }, { pagerDuty: pagerduty/network }]
    owns: { state: "prod/network/**" }
fallback: platform@example.com
health: [oncall@example.com, { pagerDuty: pagerduty/platform }]
accounts: "210987654321"
regions: eu-central-1
revert: high
