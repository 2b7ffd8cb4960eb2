import type { InstanceReport } from '../../api/formats/instance-report.js';
import type { ArtifactKeeper } from '../artifacts/keeper.js';
import type { ImageKeeper } from '../images/keeper.js';
import type { WarmUpRunner } from '../warm-up/runner.js';
import type { ContentKeeper } from './follower.js';

export interface Keepers {
  images: ImageKeeper;
  artifacts: ArtifactKeeper;
  warmUps: WarmUpRunner;
}

/** Images and artifacts arrive side by side, and the warm-ups follow them. */
export function combineKeepers({ images, artifacts, warmUps }: Keepers): ContentKeeper {
  return {
    want(content, placement, stage) {
      images.want(content, placement);
      artifacts.want(content.artifacts, placement);
      warmUps.want(content, placement, stage);
    },
    async settle() {
      await Promise.all([images.settle(), artifacts.settle()]);
      await warmUps.settle();
    },
    async tidy() {
      await images.tidy().finally(() => artifacts.tidy());
    },
    async shed() {
      return (await artifacts.shed()) || images.shed();
    },
    describe(phase: InstanceReport['phase']) {
      const [ofImages, ofArtifacts] = [images.describe(phase), artifacts.describe()];
      const reason = [ofImages.reason, ofArtifacts.reason].filter(Boolean).join('; ') || undefined;
      return { ...ofImages, ...ofArtifacts, ...warmUps.describe(), reason };
    },
  };
}
