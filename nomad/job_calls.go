package nomad

import (
	"context"

	"github.com/hashicorp/nomad/api"
)

// The requests about one job, whether it is a space's or holds images.

func (c *Client) readJob(ctx context.Context, namespace, id string) (*api.Job, error) {
	return read(ctx, namespace, func(options *api.QueryOptions) (*api.Job, *api.QueryMeta, error) {
		return c.calls.Jobs().Info(id, options)
	})
}

func (c *Client) readEvaluations(ctx context.Context, namespace, id string) ([]*api.Evaluation, error) {
	return read(ctx, namespace, func(options *api.QueryOptions) ([]*api.Evaluation, *api.QueryMeta, error) {
		return c.calls.Jobs().Evaluations(id, options)
	})
}

func (c *Client) readAllocations(ctx context.Context, namespace, id string) ([]*api.AllocationListStub, error) {
	return read(ctx, namespace, func(options *api.QueryOptions) ([]*api.AllocationListStub, *api.QueryMeta, error) {
		return c.calls.Jobs().Allocations(id, false, options)
	})
}

// dryRun asks the scheduler what it would do with a job.
func (c *Client) dryRun(ctx context.Context, namespace string, job *api.Job) (*api.JobPlanResponse, error) {
	return call(ctx, callTimeout, namespace, func(_ *api.QueryOptions, options *api.WriteOptions) (*api.JobPlanResponse, error) {
		plan, _, err := c.calls.Jobs().Plan(job, false, options)
		return plan, err
	})
}

// register is refused unless Nomad still holds the revision that the job replaces.
func (c *Client) register(ctx context.Context, namespace string, job *api.Job, replaces uint64) error {
	return write(ctx, callTimeout, namespace, func(options *api.WriteOptions) error {
		_, _, err := c.calls.Jobs().RegisterOpts(job, &api.RegisterOptions{EnforceIndex: true, ModifyIndex: replaces}, options)
		return err
	})
}

func (c *Client) deregister(ctx context.Context, namespace, id string, purge bool) error {
	return write(ctx, callTimeout, namespace, func(options *api.WriteOptions) error {
		_, _, err := c.calls.Jobs().Deregister(id, purge, options)
		return err
	})
}
