package web

import (
	"fmt"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/timetable"
)

const (
	unusedList       = "/spaces?all=true&only=unused"
	unusedPeriodPath = "/settings/unused-period"
)

func (d dashboard) scheduleRoutes(g *echo.Group) {
	tab := d.spacePage(func(_ request, space wire.Space) (templ.Component, error) { return scheduleView(space), nil })
	g.GET("/spaces/:space/schedule", d.live(tab, d.watchSpace))
	g.POST("/spaces/:space/schedule", handle(func(r request) error {
		edit := wire.ScheduleEdit{IdleTimeout: new(r.FormValue("idle_timeout")), StartAt: new(r.FormValue("start_at"))}
		space, err := d.Schedules.Edit(r.ctx, r.who, r.Param("space"), edit)
		return r.finish(err, tab, scheduleURL(space), "The schedule is saved.")
	}))
	g.POST("/spaces/:space/hold", handle(func(r request) error {
		space, err := d.Schedules.Hold(r.ctx, r.who, r.Param("space"), wire.Hold{Duration: r.FormValue("duration")})
		return r.finish(err, tab, scheduleURL(space), "")
	}))
	g.POST(unusedPeriodPath, handle(func(r request) error {
		_, err := d.Schedules.SetUnusedPeriod(r.ctx, r.who, wire.UnusedPeriod{After: r.FormValue("after")})
		r.QueryParams().Set("only", "unused") // the list that has this form
		return r.finish(err, d.spaceListPage, unusedList, "The period is saved.")
	}))
}

func scheduleURL(space wire.Space) string { return spaceURL(space) + "/schedule" }

func holdURL(space wire.Space) string { return spaceURL(space) + "/hold" }

func idleHelp(schedule wire.Schedule) string {
	choices := "Such as 30m or 2h, or off."
	if schedule.MaxIdleTimeout != timetable.Off {
		choices = fmt.Sprintf("At most %s.", schedule.MaxIdleTimeout)
	}
	return fmt.Sprintf("%s Left empty, it follows the template: %s.", choices, schedule.Defaults.IdleTimeout)
}

func startHelp(schedule wire.Schedule) string {
	choices := "Such as weekdays 08:30, or off."
	if schedule.FixedStart {
		choices = "You can only turn it off."
	}
	return fmt.Sprintf("%s Left empty, it follows the template: %s. Times are in the owner's zone, %s.", choices, schedule.Defaults.StartAt, schedule.Timezone)
}
