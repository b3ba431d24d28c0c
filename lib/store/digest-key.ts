import type { Aws } from '../aws/clients.js';
import { type Digest, keyedDigest } from '../digest.js';
import { DriftError } from '../errors.js';
import { DIGEST_KEY } from './keys.js';
import type { Table } from './table.js';

const DIGEST_CONTEXT = { purpose: 'drift-responder digests' };

/**
 * The installation's digest key, which the table holds only under KMS. Given `kmsKey` it makes the key if there is
 * none, which only the holder of the catalog's lease may do.
 */
export function digestLoader(aws: Aws, table: Table, kmsKey?: string): () => Promise<Digest> {
  let digest: Digest | undefined;
  return async () => {
    if (digest) return digest;
    const { KMSClient, DecryptCommand, GenerateDataKeyWithoutPlaintextCommand } = await import('@aws-sdk/client-kms');
    const kms = aws.client(KMSClient);
    let wrapped = await table.get<string>(DIGEST_KEY);
    if (wrapped === undefined) {
      if (kmsKey === undefined) throw new DriftError('busy', 'the first indexing has not finished');
      const made = await kms.send(
        new GenerateDataKeyWithoutPlaintextCommand({
          KeyId: kmsKey,
          NumberOfBytes: 32,
          EncryptionContext: DIGEST_CONTEXT,
        }),
      );
      wrapped = Buffer.from(made.CiphertextBlob ?? []).toString('base64');
      await table.put(DIGEST_KEY, { value: wrapped });
    }
    const { Plaintext } = await kms.send(
      new DecryptCommand({ CiphertextBlob: Buffer.from(wrapped, 'base64'), EncryptionContext: DIGEST_CONTEXT }),
    );
    if (!Plaintext) throw new DriftError('aws', 'KMS returned no digest key');
    digest = keyedDigest(Plaintext);
    return digest;
  };
}
