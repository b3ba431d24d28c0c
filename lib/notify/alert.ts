import type { Parameter } from '../attribution/parameters.js';
import type { Finding } from '../drift/finding.js';
import type { Judgement, Risk } from '../risk.js';
import type { EntryRef } from '../state/entry.js';
import type { Write } from '../trail/record.js';

/** A finding opened, got worse, was absorbed or closed. The last event in its history says which. */
export interface FindingAlert {
  type: 'finding';
  /** What subscribers filter on: the finding's peak, so that whoever heard of it also hears how it ends. */
  risk: Risk;
  finding: Finding;
  notes: string[];
}

/** One write, whose result was not compared. */
export interface WriteAlert extends Judgement {
  type: 'write';
  cause: 'not-compared' | 'unchecked' | 'unknown-target' | 'tampering';
  write: Write;
  entries: (EntryRef & { id: string })[];
  parameters: Parameter[];
}

export interface Summary {
  states: number;
  checked: number;
  findings: Record<Risk, number>;
  critical: (EntryRef & { headline: string })[];
  /** How many resources, by reason. */
  unchecked: Record<string, number>;
  /** How many entries are in each region or account whose writes do not reach the responder. */
  unheard: Record<string, number>;
}

export interface SummaryAlert {
  type: 'summary';
  risk: Risk;
  summary: Summary;
}

/** Something keeps the responder from seeing, or has stopped doing so. */
export interface ProblemAlert {
  type: 'problem';
  risk: Risk;
  resolved: boolean;
  problems: { subject: string; message: string }[];
}

export type Alert = FindingAlert | WriteAlert | SummaryAlert | ProblemAlert;

export function findingAlert(finding: Finding, notes: string[] = []): FindingAlert {
  return { type: 'finding', risk: finding.peakRisk, finding, notes };
}
