import { Token } from 'aws-cdk-lib';
import type { Config } from '../config/schema.js';
import { rulesOf } from '../rules/rule.js';

export interface PackedRulebook {
  json: string;
  /** The value of the variable that goes with it. */
  lateValues: string;
}

/** Rules outgrow a function's environment, so they travel as a file. A file cannot hold tokens, so those stay behind. */
export function packRulebook(config: Config): PackedRulebook {
  const late: string[] = [];
  const json = JSON.stringify(
    { rules: rulesOf(config), dryRun: config.dryRun, breakers: config.breakers },
    (key, value: unknown) => {
      if (key === 'reason') return undefined;
      return typeof value === 'string' && Token.isUnresolved(value) ? { lateValue: late.push(value) - 1 } : value;
    },
  );
  return { json, lateValues: late.join(' ') };
}
