import { DriftError } from '../../errors.js';
import { objectsOf, textOf } from '../../json.js';
import { refusal } from '../../revert/refusal.js';
import { type Judgement, judged } from '../../risk.js';
import { textsAt } from '../../trail/fields.js';
import { attribute, edits, keyed, replaces } from '../declare.js';
import type { Change, Item, Setting } from '../kind.js';
import { eachItem, readNow, type Target } from '../restore.js';
import { from, type Source } from '../source.js';

/** What RDS and ElastiCache say of an engine's parameter. */
export interface EngineParameter {
  ParameterName?: string;
  ParameterValue?: string;
  Source?: string;
  ApplyType?: string;
  ChangeType?: string;
}

export interface ParameterCalls {
  service: string;
  /** What follows `Modify` and `Reset` in the names of its calls. */
  noun: string;
  /** All of them: a declared value that equals the default is not listed as the user's. */
  source: Source<EngineParameter[]>;
  modify(target: Target, name: string, value: string): Promise<unknown>;
  reset(target: Target, name: string): Promise<unknown>;
}

const AT_RESTART = ' (from the next restart)';
const NEEDS_RESTART = 'The engine takes this parameter only when it restarts.';

const ENCRYPTS = /^(rds\.force_ssl|require_secure_transport|ssl)$/;
const AUDITS = /^(pgaudit\.log|server_audit_(logging|events)|audit_trail|log_(dis)?connections|log_statement)$/;
const STOPS_WRITES = /^(read_only|default_transaction_read_only)$/;

function needsRestart({ ApplyType, ChangeType }: EngineParameter): boolean {
  return ApplyType === 'static' || ChangeType === 'requires-reboot';
}

/** The provider writes names in lower case. */
function itemOf(name: string, value: string, atRestart: boolean): Item {
  return { key: name.toLowerCase(), value, text: [`${name.toLowerCase()} = ${value}${atRestart ? AT_RESTART : ''}`] };
}

function isOn(item: Item | undefined): boolean {
  return item !== undefined && !/^(0|off|false|no|none)$/i.test(String(item.value));
}

function judge({ expected, actual }: Change): Judgement {
  const name = (expected ?? actual)?.key ?? '';
  const headline = `Parameter ${expected ? (actual && !actual.loose ? 'changed' : 'reset') : 'set'}`;
  if (ENCRYPTS.test(name) || AUDITS.test(name)) {
    // With none declared, the default that it replaces may have been on.
    if (!isOn(actual) && (!expected || isOn(expected))) {
      const lost = ENCRYPTS.test(name) ? 'Clients may connect without TLS.' : 'Less of what is done in it is logged.';
      return judged('high', headline, lost);
    }
    if (isOn(actual) && !isOn(expected))
      return judged('low', headline, 'It is better protected than its code asks for.');
  }
  if (STOPS_WRITES.test(name) && isOn(actual)) return judged('high', headline, 'Writes may now be refused.');
  return judged('medium', headline, 'Whatever uses this group may behave differently.');
}

export function engineParameters(type: string, { service, noun, source, modify, reset }: ParameterCalls): Setting {
  const grant = { actions: [`${service}:Modify${noun}`, `${service}:Reset${noun}`], resource: source.resource };
  const put = async (target: Target, { expected, actual }: Change): Promise<unknown> => {
    const key = (expected ?? actual)?.key ?? '';
    const live = (await readNow(source, target)).find(({ ParameterName }) => ParameterName?.toLowerCase() === key);
    // Where the parameter has no value now, or is secret, its item could not show this.
    if (live && needsRestart(live)) throw new DriftError('aws', `${key} is taken only at a restart`);
    const name = live?.ParameterName ?? key;
    return expected ? modify(target, name, String(expected.value)) : reset(target, name);
  };
  return {
    label: 'parameter',
    parts: 'whole',
    declared: {
      [type]: attribute('parameter', (blocks) =>
        objectsOf(blocks).flatMap(({ name, value, apply_method: method }) => {
          const text = textOf(value);
          return text ? itemOf(String(name), text, textOf(method)?.toLowerCase() === 'pending-reboot') : [];
        }),
      ),
    },
    live: from(source, (parameters) =>
      parameters.flatMap((parameter): Item[] => {
        const { ParameterName: name, ParameterValue: value, Source } = parameter;
        if (!name || !value) return [];
        return [{ ...itemOf(name, value, needsRestart(parameter)), ...(Source !== 'user' && { loose: true }) }];
      }),
    ),
    writes: {
      [`Modify${noun}`]: edits(({ request }) =>
        textsAt(request, 'parameterName').map((name) => keyed(name.toLowerCase())),
      ),
      [`Reset${noun}`]: replaces,
    },
    judge,
    secretRisk: 'medium',
    restore: eachItem([grant], put, {
      // There are hundreds, and many can lock clients out or stop writes, so none is taken to be harmless.
      widens: () => true,
      refuse: ({ expected, actual }) =>
        [expected, actual].some((item) => item?.text[0]?.endsWith(AT_RESTART))
          ? refusal('not-revertible', NEEDS_RESTART)
          : undefined,
    }),
  };
}
