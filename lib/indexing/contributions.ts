import { type Listing, listingOf, termsOf } from '../attribution/listing.js';
import type { Entry } from '../state/entry.js';
import { type Claim, claimsOf } from './claims.js';

export interface Contribution {
  listing: Listing;
  terms: string[];
  claims: Claim[];
}

/** All that the index keeps of an entry. */
export function contributionOf(state: string, entry: Entry): Contribution {
  const claims = claimsOf(state, entry);
  const listing = listingOf(state, entry);
  if (claims[0]) {
    const { kind, main, settings } = claims[0];
    listing.describes = { kind, main, ids: claims.map(({ id }) => id), settings: Object.keys(settings) };
  }
  return { listing, terms: termsOf(listing), claims };
}
