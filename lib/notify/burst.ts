import { UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { hash } from '../digest.js';
import { rowKey } from '../store/keys.js';
import { type Store, update } from '../store/update.js';
import { DAY, MINUTE, SECOND } from '../time.js';
import type { Actor } from '../trail/actor.js';
import type { FindingAlert, GroupAlert, Sendable, WriteAlert } from './alert.js';
import type { Publish } from './publish.js';
import { renderText } from './text.js';

const WINDOW = 5 * MINUTE;
const SENT_SINGLY = 10;
const MAX_LISTED = 1000;

function actorOf(alert: FindingAlert | WriteAlert): Actor | undefined {
  return alert.type === 'write'
    ? alert.write.actor
    : alert.finding.differences.find(({ cause }) => cause)?.cause?.actor;
}

function mayGroup(alert: Sendable): alert is FindingAlert | WriteAlert {
  return alert.type === 'finding' || (alert.type === 'write' && alert.cause !== 'tampering');
}

async function countIn({ table, clock }: Store, burst: string): Promise<number> {
  const { Attributes } = await table.client.send(
    new UpdateItemCommand({
      TableName: table.name,
      Key: { pk: { S: rowKey('burst', burst, Math.floor(clock() / WINDOW)) } },
      UpdateExpression: 'ADD sent :one SET expiresAt = :expiry',
      ExpressionAttributeValues: { ':one': { N: '1' }, ':expiry': { N: String(Math.ceil((clock() + DAY) / SECOND)) } },
      ReturnValues: 'ALL_NEW',
    }),
  );
  return Number(Attributes?.sent?.N);
}

/**
 * Once one actor has caused many alerts of one type and risk, the topic gets the rest as one message a minute. So a flood
 * of trivia never delays something worse, or someone else's change. Events still go out one by one.
 */
export function groupingBursts(store: Store): Publish {
  return async (alert, channel) => {
    if (channel !== 'topic' || !mayGroup(alert)) return store.publish(alert, channel);
    const actor = actorOf(alert);
    const burst = hash([alert.type, alert.risk, actor?.arn ?? actor?.name].join());
    if ((await countIn(store, burst)) <= SENT_SINGLY) return store.publish(alert, channel);
    const entry = alert.type === 'write' ? alert.entries[0] : alert.finding.entry;
    const member = {
      subject: renderText(alert).subject,
      entry: entry && { state: entry.state, address: entry.address },
      finding: alert.type === 'finding' ? alert.finding.id : undefined,
    };
    await update<GroupAlert, void>(store, rowKey('burst', burst), async (held) => {
      const { since = store.clock(), count = 0, members = [] } = held ?? {};
      const group = { type: 'group', of: alert.type, risk: alert.risk, actor: actor?.name, since } as const;
      const value = { ...group, count: count + 1, members: [...members, member].slice(0, MAX_LISTED) };
      return { value, dueAt: since + MINUTE / 2, result: undefined };
    });
  };
}

export function sendBurst(store: Store, key: string): Promise<'alerted' | 'nothing-due'> {
  return update<GroupAlert, 'alerted' | 'nothing-due'>(store, key, async (held) => ({
    value: undefined,
    alerts: held ? [held] : [],
    result: held ? 'alerted' : 'nothing-due',
  }));
}
