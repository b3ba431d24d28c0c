import { hash } from '../digest.js';
import { canonical } from '../json.js';
import type { Risk } from '../risk.js';

export const MODES = ['skip', 'notify', 'approve', 'enforce'] as const;
export type Mode = (typeof MODES)[number];

type OneOrMore = string | readonly string[];

/** What to do about the differences that meet all of its conditions. The last rule that matches decides. */
export interface RuleProps {
  /** `skip` says nothing, `notify` alerts, `approve` also offers a revert, and `enforce` reverts by itself. */
  readonly mode: Mode;
  /**
   * Why the rule exists. `skip` needs one.
   * @default - none
   */
  readonly reason?: string;
  /**
   * Account ids.
   * @default - any
   */
  readonly account?: OneOrMore;
  /**
   * Regions. `*` matches any text, and `global` the resources that have none.
   * @default - any
   */
  readonly region?: OneOrMore;
  /**
   * Globs on a state's key, or on its whole `s3://` URL. A rule that reverts needs this, and trusts only these states.
   * @default - any
   */
  readonly state?: OneOrMore;
  /**
   * The address of the resource's main entry, or of the entry that declares the difference. `*` matches any text.
   * @default - any
   */
  readonly address?: OneOrMore;
  /**
   * The type of either of those entries. `*` matches any text.
   * @default - any
   */
  readonly type?: OneOrMore;
  /**
   * Tags that state gives the resource. In a value, `*` matches any text.
   * @default - any
   */
  readonly tags?: Readonly<Record<string, string>>;
  /**
   * Names of settings. A rule that reverts needs this.
   * @default - any
   */
  readonly settings?: OneOrMore;
  /**
   * The ARN of the role or user that made the change. `*` matches any text.
   * @default - anyone, known or not
   */
  readonly actor?: OneOrMore;
  /**
   * The lowest risk that matches.
   * @default "low"
   */
  readonly minRisk?: Risk;
  /**
   * Origins that count as manual, besides `console` and `cli`.
   * @default []
   */
  readonly origins?: readonly ('sdk' | 'unknown')[];
  /**
   * Lets `enforce` give back access that someone has cut off.
   * @default false
   */
  readonly widen?: boolean;
  /**
   * How long `enforce` waits for the person to undo the change, such as `15m` or `2h`.
   * @default - it does not wait
   */
  readonly grace?: string;
  /**
   * Whether whoever made a change may approve its revert.
   * @default true
   */
  readonly selfApproval?: boolean;
}

type Condition = 'account' | 'region' | 'state' | 'address' | 'type' | 'settings' | 'actor';

/** A rule once checked, with a list for each condition that it has. */
export type Rule = Omit<RuleProps, Condition> & { [name in Condition]?: readonly string[] };

export function reverts(rule: Rule | undefined): rule is Rule & { mode: 'approve' | 'enforce' } {
  return rule?.mode === 'approve' || rule?.mode === 'enforce';
}

/** What `revert: RISK` stands for. */
export function shortRules(minRisk: Risk): Rule[] {
  const common = { mode: 'enforce', state: ['**'], minRisk } as const;
  return [
    { ...common, type: ['aws_*security_group*'], settings: ['ingress', 'egress'] },
    { ...common, type: ['aws_s3_bucket*'], settings: ['public_access_block'] },
  ];
}

/** The rules in force. The short form is first, so that any written rule overrides it. */
export function rulesOf({ revert, rules }: { revert: Risk | 'off'; rules: readonly Rule[] }): Rule[] {
  return [...(revert === 'off' ? [] : shortRules(revert)), ...rules];
}

/** All that the respond and revert functions need to know of the rules. */
export interface Rulebook {
  rules: readonly Rule[];
  dryRun: boolean;
  breakers: { perResource: number; perHour: number };
  /** Changes when the rules or `dryRun` do. */
  version: string;
}

export function rulebookOf({ rules, dryRun, breakers }: Omit<Rulebook, 'version'>): Rulebook {
  return { rules, dryRun, breakers, version: hash(canonical([rules, dryRun])).slice(0, 8) };
}
