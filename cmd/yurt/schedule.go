package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/internal/timetable"
)

func scheduleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "schedule NAME", Short: "Show or change when a space starts and stops by itself",
		Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(spaceNames),
		Long: `Show or change when a space starts and stops by itself. Start times are in its owner's time zone.
Either setting also takes "off", or "default" for the template's.`,
		Example: `  yurt schedule api --idle-timeout 2h --start-at "weekdays 08:30"
  yurt schedule api --start-at off`,
	}
	idle := cmd.Flags().String("idle-timeout", "", "stop it once it has been idle for this `DURATION`")
	start := cmd.Flags().String("start-at", "", "start it at these `TIMES`")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Space, error) {
		var edit wire.ScheduleEdit
		if cmd.Flags().Changed("idle-timeout") {
			edit.IdleTimeout = idle
		}
		if cmd.Flags().Changed("start-at") {
			edit.StartAt = start
		}
		if edit == (wire.ScheduleEdit{}) {
			return s.api.Space(ctx, args[0])
		}
		return s.api.EditSchedule(ctx, args[0], edit)
	}, func(c *console.Console, space wire.Space) { c.Fields(scheduleFields(space)...) })
}

func scheduleFields(space wire.Space) []console.Row {
	schedule := space.Schedule
	return []console.Row{
		{"Idle timeout", schedule.IdleTimeout + when(schedule.MaxIdleTimeout != timetable.Off, " (at most "+schedule.MaxIdleTimeout+")")},
		{"Start at", schedule.StartAt + when(schedule.StartAt != timetable.Off, " ("+schedule.Timezone+")")},
		{"Next start", instant(space.NextStart)},
		{"Next stop", when(!space.NextStop.IsZero(), instant(space.NextStop)+", if it stays idle")},
		{"Held until", instant(space.HeldUntil)},
	}
}

func holdCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "hold NAME [DURATION]", Short: "Keep a space from stopping while it is idle",
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: byPosition(spaceNames),
		Long: `Keep a space from stopping while it is idle, for an hour or for DURATION from now. "off" ends a hold.`,
		Example: `  yurt hold api 6h
  yurt hold api off`,
	}, func(ctx context.Context, s *session, args []string) (wire.Space, error) {
		return s.api.Hold(ctx, args[0], wire.Hold{Duration: optional(args, 1)})
	}, func(c *console.Console, space wire.Space) {
		if space.HeldUntil.IsZero() {
			c.Printf("%s is not held", space.Name)
		} else {
			c.Printf("%s is held until %s", space.Name, instant(space.HeldUntil))
		}
	})
}

func unusedAfterCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "unused-after [DURATION]", Short: "Show or set how long a space goes unused before it is flagged", Args: cobra.MaximumNArgs(1),
		Example: `  yurt unused-after 60d
  yurt list --all --unused`,
	}, func(ctx context.Context, s *session, args []string) (wire.UnusedPeriod, error) {
		if len(args) == 0 {
			return s.api.UnusedPeriod(ctx)
		}
		return s.api.SetUnusedPeriod(ctx, wire.UnusedPeriod{After: args[0]})
	}, func(c *console.Console, period wire.UnusedPeriod) {
		c.Fields(console.Row{"Flagged as unused after", period.After})
	})
}
