package web

import "github.com/labstack/echo/v4"

func (d dashboard) nodeRoutes(*echo.Group) {}
