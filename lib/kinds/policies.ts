import { judgePolicy, type PolicyUse } from '../iam/judge.js';
import { parsePolicy, type Statement } from '../iam/policy.js';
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

export function policyJudge(use: PolicyUse): Setting['judge'] {
  const statements = (item?: Item): Statement[] => (item?.value ?? []) as Statement[];
  return ({ expected, actual }, { account }) => judgePolicy(statements(expected), statements(actual), use, account);
}
