import { parseArn } from '../aws/arn.js';
import { mayShare } from '../state/entry.js';
import type { Write } from '../trail/record.js';
import { arnType, bareForm, isGeneratedId, tailOf } from './identifiers.js';
import { type Listing, serviceOf } from './listing.js';
import type { Mention } from './mentions.js';
import type { Part } from './parts.js';
import { parseType, serviceName } from './services.js';

/** Services that take their names in any case. */
const CASELESS = new Set([
  'iam',
  'rds',
  'elasticache',
  'redshift',
  'route53',
  'route53domains',
  'memorydb',
  'dax',
  'glue',
]);

/** The tagging API writes to every service's resources. */
export function isInReach(listing: Listing, write: Write): boolean {
  const service = serviceName(write.service);
  const services = [serviceOf(listing), serviceName(parseType(listing.type).service), 'tagging'];
  // Bucket names are global, and a bucket's calls can be logged in another region.
  return (
    services.includes(service) &&
    mayShare(listing, service === 's3' && !listing.arn ? { account: write.account } : write)
  );
}

/** Whether a field such as `dBParameterGroupName` could hold the name of something of this type. */
function fieldFits({ field }: Mention, { type, arn, idOf }: Listing): boolean {
  const head = field.at(-1);
  if (head === undefined || head === idOf) return true;
  const { nouns } = parseType(type);
  const spelling = [type.replaceAll('_', ''), nouns.join(''), arnType(arn)?.replaceAll('-', '').toLowerCase()].join(
    ' ',
  );
  if (!spelling.includes(head)) return false;
  const otherSort = field.some((word) => word.length > 2 && !spelling.includes(word));
  return !otherSort || nouns.every((noun) => field.join('').includes(noun));
}

function spells(mention: Mention, name: string, listing: Listing): boolean {
  const fold = (text: string): string => (CASELESS.has(serviceOf(listing)) ? text.toLowerCase() : text);
  const { value } = mention;
  if (fold(value) === fold(name)) return true;
  const arn = parseArn(value);
  if (arn) {
    // Where both sides have an ARN, only the whole ARN will do.
    const comparable = parseArn(name) !== undefined || (listing.arn !== undefined && listing.parts.length === 0);
    return !comparable && mayShare(arn, listing) && (tailOf(value) === name || arn.resource === name);
  }
  // Queue URLs have several host names, and a zone's id may come as `/hostedzone/ID`.
  if (/^(https?:\/\/|\/hostedzone\/)/.test(value)) return tailOf(value) === tailOf(name) && !parseArn(name);
  // State may hold the ARN of what the call gives by name.
  return (
    (listing.arn === undefined || listing.parts.length > 0) && parseArn(name) !== undefined && tailOf(name) === value
  );
}

/** People give a role, its policy and its group one name, so a part must also be in the right field. */
function spellsPart(mention: Mention, part: Part, listing: Listing): boolean {
  if (!spells(mention, part.value, listing)) return false;
  const { value, field, identifying } = mention;
  const isOf = ({ of }: Part): boolean => of !== undefined && (field.join('').endsWith(of) || arnType(value) === of);
  if (isOf(part)) return true;
  if ((parseArn(value) === undefined) !== (parseArn(part.value) === undefined) || listing.parts.some(isOf))
    return false;
  return (
    parseArn(value) !== undefined || isGeneratedId(value) || !identifying || field.length === 0 || part.of === undefined
  );
}

/** An ARN in the record shows that the name belongs to a namesake, such as a service in another cluster. */
function isNamesake(listing: Listing, name: string, mentions: readonly Mention[]): boolean {
  if (listing.arn === undefined) return false;
  const arns = mentions
    .map(({ value }) => value)
    .filter(
      (value) => parseArn(value)?.service === parseArn(listing.arn)?.service && arnType(value) === arnType(listing.arn),
    )
    .filter((value) => value.split(/[/:]/).includes(name));
  // A child's ARN starts with its parent's.
  const path = (arn: string): string => `${parseArn(bareForm(arn))?.resource.replaceAll(':', '/')}/`;
  return arns.length > 0 && !arns.some((arn) => path(arn).startsWith(path(listing.arn ?? '')));
}

/** The mentions that identify a listing. For one with parts, every part must be there, unless the call needs only one. */
export function mentionsFor(listing: Listing, mentions: readonly Mention[], verb: string): Mention[] {
  const byPart = listing.parts.map((part) => mentions.filter((mention) => spellsPart(mention, part, listing)));
  const byName = mentions.filter(
    (mention) =>
      listing.names.some((name) => spells(mention, name, listing)) &&
      (parseArn(mention.value) !== undefined ||
        isGeneratedId(mention.value) ||
        (fieldFits(mention, listing) && !isNamesake(listing, mention.value, mentions))),
  );
  const identifiers = mentions.filter(({ from, identifying }) => from === 'request' && identifying);
  const endsAssociation = listing.type.endsWith('_association') && identifiers.length === 1 && verb === 'disassociate';
  return endsAssociation || byPart.every((found) => found.length > 0) ? [...byName, ...byPart.flat()] : byName;
}
