import pLimit from 'p-limit';
import { type Intent, intentAt, resourcesOf } from '../indexing/intent.js';
import { pageKey, type Survey } from '../indexing/survey-plan.js';
import type { Summary } from '../notify/alert.js';
import { highest, RISKS } from '../risk.js';
import { update } from '../store/update.js';
import { MINUTE } from '../time.js';
import { type CheckResult, check } from './check.js';
import type { Outcome, RespondContext } from './context.js';
import { regionOf } from './observe.js';

const MAX_LISTED = 200;

function count(tally: Record<string, number>, key: string): void {
  tally[key] = (tally[key] ?? 0) + 1;
}

function add(summary: Summary, { finding, unchecked, outcome }: CheckResult): void {
  const [reason] =
    outcome === 'waiting' && !finding
      ? ['an apply is under way; any difference that outlasts it will be reported']
      : unchecked;
  if (reason === undefined) summary.checked++;
  else count(summary.unchecked, reason.replace(/ of \S+ is in a form/, ' is in a form'));
  if (!finding) return;
  count(summary.findings, finding.risk);
  if (finding.risk === 'critical' && finding.entry && summary.critical.length < MAX_LISTED) {
    summary.critical.push({ ...finding.entry, headline: finding.differences[0]?.headline ?? '' });
  }
}

/** Checks one page of a survey. After the last, it sends the summary. */
export function continueSurvey(context: RespondContext, key: string): Promise<Outcome> {
  const { table, clock } = context;
  return update<Survey, Outcome>(context, key, async (survey) => {
    if (!survey) return { value: undefined, result: 'nothing-due' };
    const { summary } = survey;
    const intents = await table.getMany<Intent>((await table.get<string[]>(pageKey(key, survey.next))) ?? []);
    const resources = [...intents.values()].flatMap((intent) =>
      resourcesOf(intent.claims, context).map((resource) => ({ resource, intent })),
    );
    await pLimit(4).map(resources, async ({ resource, intent }) => {
      add(summary, await check(context, resource, { by: 'survey' }));
      const region = regionOf(resource, intentAt(intent, resource).claims);
      if (region !== undefined && region !== context.region) count(summary.unheard, region);
    });
    const next = survey.next + 1;
    if (next < survey.pages) return { value: { ...survey, next }, dueAt: clock() + MINUTE / 2, result: 'waiting' };
    const risk = highest(RISKS.filter((level) => summary.findings[level] > 0));
    return { value: undefined, alerts: [{ type: 'summary', risk, summary }], result: 'alerted' };
  });
}
