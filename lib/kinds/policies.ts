import type { Digest } from '../digest.js';
import { judgePolicy, type PolicyUse } from '../iam/judge.js';
import { type Condition, holdsSharedSecret, parsePolicy, type Statement } from '../iam/policy.js';
import { type Json, textOf } from '../json.js';
import type { Item, Setting } from './kind.js';

/** One item for each policy that is set. `name` is empty where a resource has just one. */
export function policyItems(policies: [name: string, document: Json | undefined][]): Item[] | 'unreadable' {
  const items: Item[] = [];
  for (const [name, document] of policies) {
    const text = textOf(document);
    if (text === undefined) continue;
    const policy = parsePolicy(text);
    if (!policy) return 'unreadable';
    const lines = policy.sentences.map((sentence) => (name ? `${name}: ${sentence}` : sentence));
    items.push({ key: name, value: policy.statements, text: lines });
  }
  return items;
}

export function onePolicy(document: Json | undefined): Item[] | 'unreadable' {
  return policyItems([['', document]]);
}

const DIGESTED = 'digest:';

function statementsOf(item?: Item): Statement[] {
  return (item?.value ?? []) as Statement[];
}

function concealSharedSecrets(item: Item, digest: Digest): Item {
  const conceal = (condition: Condition): Condition =>
    holdsSharedSecret(condition.key)
      ? {
          ...condition,
          values: condition.values.map((value) => (value.startsWith(DIGESTED) ? value : DIGESTED + digest(value))),
        }
      : condition;
  return {
    ...item,
    value: statementsOf(item).map((statement) => ({ ...statement, conditions: statement.conditions.map(conceal) })),
  };
}

/** What every setting that holds policies has in common. */
export function policySetting(use: PolicyUse): Pick<Setting, 'judge' | 'conceal' | 'secretRisk'> {
  return {
    judge: ({ expected, actual }, { account }) =>
      judgePolicy(statementsOf(expected), statementsOf(actual), use, account),
    conceal: concealSharedSecrets,
    secretRisk: 'high',
  };
}
