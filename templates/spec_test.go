package templates_test

import "testing"

func TestAVolumeThatIsReachedByItsPathIsInUse(t *testing.T) {
	_, findings := tryLoad(one(hostVolume("") + jobWith(`env { HOME = "${NOMAD_META_yurt_volume_home}" }`)))
	if len(findings) > 0 {
		t.Errorf("got %v", findings)
	}
}
