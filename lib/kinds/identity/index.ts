import type { Kind } from '../kind.js';
import { iamGroup } from './group.js';
import { oidcProvider, samlProvider } from './identity-providers.js';
import { instanceProfile } from './instance-profile.js';
import { kmsAlias } from './kms-alias.js';
import { kmsKey } from './kms-key.js';
import { ssmParameter } from './parameter.js';
import { passwordPolicy } from './password-policy.js';
import { iamPolicy } from './policy.js';
import { secret } from './secret.js';
import { iamUser } from './user.js';

export const identity: Kind[] = [
  iamUser,
  iamGroup,
  iamPolicy,
  instanceProfile,
  oidcProvider,
  samlProvider,
  passwordPolicy,
  kmsKey,
  kmsAlias,
  secret,
  ssmParameter,
];
