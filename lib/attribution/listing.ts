import { ACCOUNT, parseArn, REGION } from '../aws/arn.js';
import { GLOBAL_SERVICES } from '../aws/partition.js';
import { own, textOf } from '../json.js';
import { unique } from '../lists.js';
import type { Entry, EntryRef, Place } from '../state/entry.js';
import { ownArn } from '../state/place.js';
import { holdsSecret } from '../state/secrets.js';
import { wordsOf } from '../trail/words.js';
import { bareForm, isGeneratedId, settingsTerm, switchValue, tailOf, termOf } from './identifiers.js';
import { isLink, parseType, serviceName } from './services.js';

/** What the index knows of an entry of any type: identifiers, and no values. */
export interface Listing extends EntryRef, Place {
  type: string;
  id: string;
  arn?: string;
  /** Any one of these identifies it. */
  names: string[];
  /** All of these together identify it, as a role and a name do an inline policy. */
  parts: string[];
  /** Names of its secret attributes, to keep like-named parameters out of alerts. */
  secret: string[];
  /** Set where the entry belongs to a kind. */
  describes?: { kind: string; ids: string[]; settings: string[]; main: boolean };
}

/** Types whose id does not show what identifies them. Each part is the first of its attributes that is set. */
const PARTS: Record<string, string[]> = {
  aws_cloudwatch_log_metric_filter: ['log_group_name', 'name'],
  aws_cloudwatch_log_subscription_filter: ['log_group_name', 'name'],
  aws_lambda_alias: ['function_name', 'name'],
  aws_lambda_permission: ['function_name', 'statement_id'],
  aws_network_acl_rule: ['network_acl_id', 'rule_number', 'egress'],
  aws_route: ['route_table_id', 'destination_cidr_block destination_ipv6_cidr_block destination_prefix_list_id'],
  aws_route53_record: ['fqdn name', 'zone_id', 'type'],
  aws_security_group_rule: ['security_group_id', 'security_group_rule_id id'],
  aws_volume_attachment: ['volume_id', 'instance_id'],
};

const REFERENCE = /^(name|bucket|role|user|group)$|_(id|arn|name)$/;
const MADE_UP_ID = /\d{26}$|^[a-z]+-.*\d{9,}$/;
const MAX_IDENTIFIER = 2048;

function usable(entry: Entry, name: string): string | undefined {
  const value = entry.attributes[name];
  if (typeof value === 'boolean') return switchValue(name, value);
  const text = typeof value === 'number' ? String(value) : textOf(value);
  if (text === undefined || text.length > MAX_IDENTIFIER || holdsSecret(text, entry)) return undefined;
  return entry.secret.includes(name) && !entry.id.includes(text) ? undefined : text;
}

function valuesWhere(entry: Entry, wanted: (name: string, value: string) => boolean): string[] {
  const names = Object.keys(entry.attributes).filter((name) => {
    const value = textOf(entry.attributes[name]);
    return value !== undefined && name !== 'id' && name !== 'arn' && wanted(name, value);
  });
  return unique(names.flatMap((name) => usable(entry, name) ?? []));
}

function isPieceOf(id: string, value: string): boolean {
  const start = id.indexOf(value);
  return start >= 0 && !/[a-z\d]/i.test(id.charAt(start - 1) + id.charAt(start + value.length));
}

function partsOf(entry: Entry, arn: string | undefined): string[] {
  const listed = own(PARTS, entry.type)?.map((names) =>
    names
      .split(' ')
      .map((name) => usable(entry, name))
      .find(Boolean),
  );
  if (listed?.every((part) => part !== undefined)) return listed;
  const { id } = entry;
  if (id === arn || isGeneratedId(id)) return [];
  const isScope = (value: string): boolean => ACCOUNT.test(value) || REGION.test(value);
  if (valuesWhere(entry, (_, value) => value === id).length > 0) {
    // A link's own name exists only in Terraform, so it is known by what it links.
    const isNamedLink = isLink(entry.type) && entry.attributes.name === id && arn === undefined;
    return isNamedLink ? valuesWhere(entry, (name) => name !== 'name' && REFERENCE.test(name)) : [];
  }
  const pieces = valuesWhere(
    entry,
    (name, value) => !name.endsWith('prefix') && !isScope(value) && isPieceOf(id, value),
  );
  // A piece that occurs only inside a longer one is a coincidence.
  const whole = pieces.filter(
    (piece) => !pieces.some((other) => other.length > piece.length && !id.replace(other, '').includes(piece)),
  );
  const parts =
    whole.length < 2 && arn === undefined && (id === '' || MADE_UP_ID.test(id))
      ? valuesWhere(entry, (name, value) => REFERENCE.test(name) && !isScope(value))
      : whole;
  // The first part is the one it is indexed under, and a long one is shared by few.
  return parts.sort((a, b) => tailOf(b).length - tailOf(a).length);
}

/** `name`, or an attribute such as `alarm_name` that names the type's own last noun. */
function isOwnName(attribute: string, nouns: string[]): boolean {
  if (['name', 'identifier', 'url', 'bucket'].includes(attribute))
    return attribute !== 'bucket' || nouns.at(-1) === 'bucket';
  const [noun, suffix = ''] = wordsOf(attribute).slice(-2);
  return (
    ['name', 'id', 'arn', 'identifier'].includes(suffix) &&
    noun === nouns.at(-1) &&
    nouns.join('_').endsWith(wordsOf(attribute).slice(1, -1).join('_')) &&
    !/source|parent|replic/.test(attribute)
  );
}

export function serviceOf({ type, arn }: Pick<Listing, 'type' | 'arn'>): string {
  return serviceName(parseArn(arn)?.service ?? parseType(type).service);
}

export function listingOf(state: string, entry: Entry): Listing {
  const { address, type, id, account, secret } = entry;
  const arn = ownArn(entry) && usable(entry, 'arn');
  const parts = partsOf(entry, arn);
  const { nouns } = parseType(type);
  // One part is enough for a link. For anything else it is simply a name.
  const isComposite = parts.length > (isLink(type) ? 0 : 1);
  const named = isComposite
    ? []
    : [
        ...parts,
        ...valuesWhere(entry, (name) => /(name|id|arn|identifier|url|bucket)$/.test(name) && isOwnName(name, nouns)),
      ];
  const ownId = isComposite && (parts.includes(id) || entry.attributes.name === id) ? undefined : usable(entry, 'id');
  const service = serviceOf({ type, arn });
  // A secret's ARN may be given without the six characters that AWS appends.
  const partialArn = service === 'secretsmanager' ? arn?.replace(/-\w{6}$/, '') : undefined;
  const names = [ownId, arn, partialArn, ...named];
  const isGlobal = GLOBAL_SERVICES.includes(service) || (arn !== undefined && parseArn(arn)?.region === undefined);
  return {
    state,
    address,
    type,
    id,
    arn,
    // An ARN with no account or region, as a bucket's or a zone's, is unique everywhere.
    account: arn !== undefined && isGlobal && parseArn(arn)?.account === undefined ? undefined : account,
    region: isGlobal ? undefined : entry.region,
    names: unique(names.filter((name) => name !== undefined).map(bareForm)),
    parts: isComposite ? parts.map(bareForm) : [],
    secret,
  };
}

/** A setting of the whole account or region, such as the password policy. Its id is only a placeholder. */
export function isAccountSetting({ type, arn, names, parts }: Listing): boolean {
  const isPlaceholder = (name: string): boolean =>
    ACCOUNT.test(name) ||
    REGION.test(name) ||
    MADE_UP_ID.test(name) ||
    (/[-_]/.test(name) && type.endsWith(name.replaceAll('-', '_')));
  return arn === undefined && parts.length === 0 && names.every(isPlaceholder);
}

/** The terms that a listing is found under. */
export function termsOf(listing: Listing): string[] {
  if (isAccountSetting(listing) && !listing.describes) return [settingsTerm(serviceOf(listing))];
  const { names, parts, describes } = listing;
  // No record holds a composite id, so such an entry is found by its first part. An association is ended by either.
  const anchors = listing.type.endsWith('_association') ? parts : parts.slice(0, 1);
  const identifiers = parts.length > 0 ? [...anchors, ...(listing.arn ? [listing.arn] : [])] : names;
  return unique([...identifiers, ...(describes ? [...describes.ids, ...names.filter(isGeneratedId)] : [])].map(termOf));
}
