import { canonical, isObject, type Json, type JsonObject, objectOf, objectsOf, parseJson, textOf } from '../../json.js';
import { type Judgement, judged } from '../../risk.js';
import type { Change, Declaration, Item } from '../kind.js';
import { normalForm } from '../normal-form.js';
import { itemOf } from './shared.js';

/** One shape for state's blocks, `rule_json` and the API: names in lower case with no underscores, and no empty lists. */
function fieldsOf(value: unknown): JsonObject {
  const block = Array.isArray(value) ? value[0] : value;
  const given = Object.entries(objectOf(block)).filter(([, inner]) =>
    Array.isArray(inner) ? inner.length > 0 : inner !== null && inner !== undefined,
  );
  return Object.fromEntries(given.map(([name, inner]) => [name.replaceAll('_', '').toLowerCase(), inner]));
}

/** An action is one field, such as `block`. What it holds is not compared, only whether it holds anything. */
export function actionOf(value: unknown): { action?: string; customised?: true } {
  const [action, content] = Object.entries(fieldsOf(value))[0] ?? [];
  return { action, customised: normalForm(content) === undefined ? undefined : true };
}

function groupOf(group: JsonObject): object {
  const overrides = objectsOf(group.ruleactionoverride ?? group.ruleactionoverrides).map(fieldsOf);
  return {
    group: group.arn ?? `${group.vendorname}/${group.name}`,
    overrides: overrides.map(({ name, actiontouse }) => `${name} ${actionOf(actiontouse).action}`),
  };
}

/**
 * The outermost statement, and those of its fields that are spelled alike everywhere. What a rule matches in a request
 * can be a shared secret, and is left out.
 */
function statementOf(value: unknown): object {
  const [sort = '', content] = Object.entries(fieldsOf(value))[0] ?? [];
  const fields = fieldsOf(content);
  if (sort === 'managedrulegroupstatement' || sort === 'rulegroupreferencestatement') return groupOf(fields);
  const { arn, limit, countrycodes } = fields;
  return { statement: sort.replace(/statement$/, ''), arn, limit, countries: countrycodes };
}

export function ruleItem(rule: unknown): Item {
  const { name, priority, action, overrideaction, statement } = fieldsOf(rule);
  const item = itemOf(String(name), { priority, ...actionOf(action ?? overrideaction), ...statementOf(statement) });
  // Shield Advanced adds and removes this rule by itself.
  return item.key.startsWith('ShieldMitigationRuleGroup_') ? { ...item, loose: true } : item;
}

export const ownRules: Declaration = {
  attributes: ['rule', 'rule_json'],
  items({ rule, rule_json: json }) {
    if (!textOf(json)) return objectsOf(rule).map(ruleItem);
    const parsed = parseJson(String(json));
    return parsed.ok && Array.isArray(parsed.value) ? parsed.value.filter(isObject).map(ruleItem) : 'unreadable';
  },
};

export const separateRule: Declaration = {
  attributes: ['priority', 'action', 'override_action', 'statement'],
  items: (rule) => [ruleItem(rule)],
};

export const groupAssociation: Declaration = {
  attributes: ['priority', 'override_action', 'managed_rule_group', 'rule_group_reference'],
  items: ({ rule_name: name, priority, override_action: action, managed_rule_group, rule_group_reference }) => [
    itemOf(String(name), {
      priority,
      action: textOf(action) ?? 'none',
      ...groupOf({ ...fieldsOf(managed_rule_group), ...fieldsOf(rule_group_reference) }),
    }),
  ],
};

/** How much an action stops. A group's `none` leaves its rules their own actions. */
export function strictness(item: Item | undefined): number {
  const action = objectOf(item?.value).action;
  return ['allow', 'count', 'challenge', 'captcha', 'block'].indexOf(action === 'none' ? 'block' : String(action));
}

export function isSameBut(ignored: string[], { expected, actual }: Change): boolean {
  const rest = (item: Item | undefined): [string, Json][] =>
    Object.entries(objectOf(item?.value)).filter(([name]) => !ignored.includes(name));
  return canonical(Object.fromEntries(rest(expected))) === canonical(Object.fromEntries(rest(actual)));
}

export function judgeRule(change: Change): Judgement {
  const { expected, actual } = change;
  const tighter = 'Nothing more is let in, but wanted requests may be refused.';
  const [before, after] = [strictness(expected), strictness(actual)];
  if (!expected) {
    if (after === 0) return judged('high', 'Allowing rule added', 'What it matches skips all later rules.');
    return after === 1
      ? judged('low', 'Counting rule added', 'It stops nothing, and lets nothing more in.')
      : judged('medium', 'Rule added', tighter);
  }
  if (!actual) {
    if (before === 1) return judged('low', 'Counting rule removed', 'It stopped nothing, and let nothing in.');
    return before === 0
      ? judged('medium', 'Allowing rule removed', tighter)
      : judged('high', 'Rule removed', 'What it stopped now gets through.');
  }
  if (after < before) return judged('high', 'Rule weakened', 'What it stopped may now get through.');
  const [limitBefore, limitAfter] = [expected, actual].map(({ value }) => Number(objectOf(value).limit));
  const isLimitCut = isSameBut(['limit'], change) && Number(limitAfter) < Number(limitBefore);
  return isLimitCut || isSameBut(['action', 'customised'], change)
    ? judged('medium', 'Rule tightened or reworded', tighter)
    : judged('high', 'Rule changed', 'It applies to other requests, or in another order, so more may get through.');
}
