import { TokenBucket } from 'limiter';

/** A rate limit whose whole burst may be used from the start. */
export const rateLimit = (burst: number, perSecond: number): TokenBucket =>
  Object.assign(new TokenBucket({ bucketSize: burst, tokensPerInterval: perSecond, interval: 'second' }), {
    content: burst,
  });
