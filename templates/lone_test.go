package templates_test

import (
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/templates"
)

func TestALoneSpecNeedsNoNameAndIsNoJob(t *testing.T) {
	if _, found := templates.LoadSpec("datasets", "type = \"csi\"\nplugin_id = \"ebs\""); found.Failed() {
		t.Errorf("a spec without a name: %v", found)
	}
	if _, found := templates.LoadSpec("datasets", jobWith("")); !strings.Contains(found.Error(), "this is a job") {
		t.Errorf("a job: %v", found)
	}
}
