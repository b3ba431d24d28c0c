export type { Breakers, DriftResponderProps, Recipient, StateEncryption, StateSource } from './config/schema.js';
export { DriftResponder } from './constructs/drift-responder.js';
export type { Finding } from './drift/finding.js';
export type { Alert } from './notify/alert.js';
export { DETAIL_TYPES, EVENT_SOURCE, type EventDetail } from './notify/event.js';
export type { RevertReport } from './revert/ledger.js';
export type { RefusalCode } from './revert/refusal.js';
export type { Risk } from './risk.js';
export type { Mode, RuleProps } from './rules/rule.js';
