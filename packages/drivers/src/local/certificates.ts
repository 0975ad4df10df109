import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { WheelhouseError, messageOf } from '@wheelhouse/base';

const PEM = /-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----)?/g;

/** The certificates in a PEM file, or the one in a DER file, which is how Windows exports it. */
export async function readCertificates(path: string | undefined): Promise<X509Certificate[]> {
  if (!path) return [];
  const refusal = (why: string) =>
    new WheelhouseError('bad-input', `TrustedCertificates: ${why}. Give a PEM file with the authority's certificate.`);
  const bytes = await readFile(path).catch((error: unknown) => {
    throw refusal(`${path} cannot be read (${messageOf(error)})`);
  });
  try {
    return (bytes.toString().match(PEM) ?? [bytes]).map((one) => new X509Certificate(one));
  } catch {
    throw refusal(`${path} holds no certificate, or a damaged one`);
  }
}
