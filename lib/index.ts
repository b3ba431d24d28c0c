export type { DriftResponderProps, Recipient, StateEncryption, StateSource } from './config/schema.js';
export { DriftResponder } from './constructs/drift-responder.js';
export type { Finding } from './drift/finding.js';
export type { Alert } from './notify/alert.js';
export { DETAIL_TYPES, EVENT_SOURCE, type EventDetail } from './notify/event.js';
export type { Risk } from './risk.js';
